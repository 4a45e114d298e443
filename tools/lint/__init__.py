"""`make lint` and `make format`."""
