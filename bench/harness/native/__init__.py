"""Cycles on the host's own protection keys."""
