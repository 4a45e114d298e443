"""The port that gdb attaches to."""

import errno
import os
import socket
import sys
from contextlib import suppress
from pathlib import Path

from composer.errors import JanusError
from composer.run.qemu.network import LOOPBACK

DEFAULT_PORT = 1234


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        state = (
            "is already in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({cause})"
        )
        raise JanusError(
            f"TCP port {port} on {LOOPBACK} {state}; choose another with --gdb-port PORT"
        ) from error


def is_welcome(connection: socket.socket, qemu: int) -> bool:
    """Whether the other end is our user's, and not the guest calling out through QEMU's process."""
    with suppress(OSError):
        ends = [_as_listed(*connection.getpeername()), _as_listed(*connection.getsockname())]
        for line in Path("/proc/net/tcp").read_text().splitlines():
            _, local, remote, _, _, _, _, user, _, inode, *_ = line.split()
            # A socket that has been closed is listed as root's, without an inode.
            if [local, remote] == ends and int(inode):
                return int(user) == os.geteuid() and f"socket:[{inode}]" not in _open_files(qemu)
    return False


def _as_listed(address: str, port: int) -> str:
    return f"{int.from_bytes(socket.inet_aton(address), sys.byteorder):08X}:{port:04X}"


def _open_files(process: int) -> set[str]:
    files = set()
    for link in Path(f"/proc/{process}/fd").iterdir():
        with suppress(FileNotFoundError):
            files.add(os.readlink(link))
    return files
