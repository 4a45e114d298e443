"""Counts in memcached, with a stock client that knows nothing of Janus."""

import time

from pymemcache.client.base import Client

cache = Client(("cache", 11211), default_noreply=False)
while True:
    try:
        cache.set("visits", 0)
        break
    except ConnectionRefusedError:  # all components start at once
        time.sleep(0.1)
for _ in range(3):
    print("visit", cache.incr("visits", 1))
