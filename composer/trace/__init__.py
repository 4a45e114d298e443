"""`janus run --trace`: what a machine recorded, as a file for Perfetto."""
