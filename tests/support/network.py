"""The host's end of a guest's network. All of it stays on the loopback address."""

import socket

from bench.harness.guests.ports import free_port
from composer.run.qemu.network import LOOPBACK


class FrameLink:
    """The other end of the guest's Ethernet cable: one frame to a datagram."""

    def __init__(self):
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        self._socket.bind((LOOPBACK, 0))
        self._qemu_port = free_port()
        own_port = self._socket.getsockname()[1]
        self.netdev = f"socket,udp={LOOPBACK}:{own_port},localaddr={LOOPBACK}:{self._qemu_port}"

    def send(self, frame):
        self._socket.sendto(bytes(frame), (LOOPBACK, self._qemu_port))

    def receive(self, timeout=10):
        """The next frame from the guest. Raises TimeoutError if none comes."""
        self._socket.settimeout(timeout)
        return self._socket.recv(1 << 16)

    def close(self):
        self._socket.close()
