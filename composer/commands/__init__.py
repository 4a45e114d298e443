"""The commands of `janus`. Each has a module with SUMMARY, EXAMPLES, add_arguments and run."""
