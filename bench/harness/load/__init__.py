"""`janus bench --target`: a load for any running memcached."""
