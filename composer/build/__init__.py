"""The third stage: compiles, links and scans the kernel and the programs of a system."""
