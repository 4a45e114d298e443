"""Looking into a running system from the host: `janus status` and `janus run --gdb`."""
