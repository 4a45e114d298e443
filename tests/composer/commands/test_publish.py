"""A thousand published ports, under the usual limit on open files."""

import resource
import socket
from contextlib import ExitStack

from tests.composer.commands.test_run import bound_addresses, running

COUNT = 1000


def free_range():
    """Below the ports that the host hands out by itself."""
    for first in range(21000, 32000, COUNT):
        if not any(map(is_bound, range(first, first + COUNT))):
            return first
    raise AssertionError("no range of ports is free")


def is_bound(port):
    with ExitStack() as stack:
        for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM):
            try:
                stack.enter_context(socket.socket(type=kind)).bind(("127.0.0.1", port))
            except OSError:
                return True
    return False


def usual_limit():
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (1024, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    )


def test_a_range_is_bound_whole_and_announced_in_a_line():
    first = free_range()
    last = first + COUNT - 1
    flag = f"--publish={first}-{last}:1-{COUNT}"
    with running("network.toml", flag, preexec_fn=usual_limit) as (janus, _):
        assert bound_addresses("tcp", last) == bound_addresses("udp", last) == ["0100007F"]
        janus.terminate()
        assert janus.stderr.read().count("forwarding") == 1
