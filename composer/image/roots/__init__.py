"""The root file systems of Linux instances, from packages or from container images."""
