"""`janus graph`: where components are placed, and how their calls travel."""
