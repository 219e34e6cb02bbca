"""Which model a series gets: the candidates, the test of their forecasts, and the winner."""
