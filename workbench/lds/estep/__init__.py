"""The E-steps, which turn a model and data into statistics, and the choice among them."""
