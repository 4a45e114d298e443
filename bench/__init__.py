"""The benchmarks, and in harness/ what runs them."""
