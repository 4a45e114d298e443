"""Interface files."""
