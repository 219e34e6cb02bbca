"""The formats that hold symbols, behind `read_symbols`."""
