"""Builds and boots Linux's side of the benchmarks."""
