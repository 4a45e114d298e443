"""TOML files, with the line of each value."""
