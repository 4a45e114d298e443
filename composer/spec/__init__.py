"""The first stage: reads what users write, each file and entry by itself."""
