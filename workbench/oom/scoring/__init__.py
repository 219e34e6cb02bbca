"""How well a model predicts symbols that it has not seen."""
