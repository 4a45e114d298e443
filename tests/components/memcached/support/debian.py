"""Debian's memcached and nutcracker, running on 127.0.0.1."""

import socket
import subprocess
from contextlib import contextmanager

from composer.host.packages import MEMCACHED, NUTCRACKER, host_command
from tests.components.memcached.support.client import eventually
from tests.support import free_port


@contextmanager
def _listening(command, port):
    def accepts():
        assert process.poll() is None, f"{command} has ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL) as process:
        try:
            eventually(accepts)
            yield port
        finally:
            process.kill()


def memcached(*options):
    """Yields its TCP and UDP port. With one thread, it answers datagrams in order."""
    port = free_port()
    options = ["-l", "127.0.0.1", "-p", port, "-U", port, "-t", 1, "-u", "root", *options]
    return _listening([*host_command(MEMCACHED, "usr/bin/memcached"), *options], port)


def nutcracker(configuration, port):
    """The configuration file makes it listen on that port."""
    options = ["-c", configuration, "--stats-addr=127.0.0.1", f"--stats-port={free_port()}"]
    options.append(f"--output={configuration.with_suffix('.log')}")
    return _listening([*host_command(NUTCRACKER, "usr/sbin/nutcracker"), *options], port)
