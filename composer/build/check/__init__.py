"""Finds in sources, without a compiler, what a build would refuse."""
