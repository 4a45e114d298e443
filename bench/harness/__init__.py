"""`janus bench`: runs the benchmarks of bench/, and reports them."""
