"""Ports of 127.0.0.1 for guests that benchmarks and tests boot."""

import random
from contextlib import suppress

from composer.errors import JanusError
from composer.run.qemu.network import require_free_ports

# Below Linux's ephemeral range, so that no client takes one between the check and QEMU's start.
_UNUSED = random.SystemRandom().sample(range(20_000, 32_000), 12_000)


def free_port() -> int:
    """A port that is free for both TCP and UDP, and was not handed out before."""
    while _UNUSED:
        port = _UNUSED.pop()
        with suppress(JanusError):
            require_free_ports([(port, port)])
            return port
    raise JanusError("no port of 127.0.0.1 from 20000 to 31999 is free")
