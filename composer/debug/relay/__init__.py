"""Joins the standard streams and the terminal of `janus exec` to those of its instance."""
