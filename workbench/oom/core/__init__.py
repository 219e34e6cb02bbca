"""What all models of symbols are built on: the base class, its filter, algebra and checks."""
