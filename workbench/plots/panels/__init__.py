"""The labs' compact figures, as plain dicts. The public figures are built from them."""
