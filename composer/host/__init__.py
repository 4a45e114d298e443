"""What Janus uses of the machine that it runs on: tools, processes and Debian's archive."""
