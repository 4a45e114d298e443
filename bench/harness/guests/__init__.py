"""Boots guests, and talks to them."""
