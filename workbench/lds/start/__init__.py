"""Where EM begins: the starting model, and its number of states."""
