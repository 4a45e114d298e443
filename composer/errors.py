"""The one exception that reaches users."""


class JanusError(Exception):
    """A failure with a short message naming its cause. The command prints it and exits with 2."""
