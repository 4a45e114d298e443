"""Turns a system spec into a boot image."""
