"""`janus update`: gives a component of a running system a new program."""
