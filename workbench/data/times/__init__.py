"""When each row of a table was taken: its times, their order and their spacing."""
