"""The commands of `janus`. Each module has SUMMARY, EXAMPLES, add_arguments and run."""
