"""`janus run --gdb`."""
