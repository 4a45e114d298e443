"""The benchmarks from NIC to NIC, in instructions."""
