"""An LDS that is learned one row at a time, from lagged products that are forgotten."""
