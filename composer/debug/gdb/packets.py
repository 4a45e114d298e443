"""The framing of gdb's remote protocol, towards gdb and towards QEMU."""

import re
import socket

INTERRUPT = "\x03"

_LONGEST_PACKET = 1 << 16
_MESSAGE = re.compile(rb"[^$\x03]*(?:\x03|\$([^#]*)#..)", re.DOTALL)


class Closed(Exception):
    """The other side has gone. The argument is its Link."""


class Link:
    """Checksums are not checked: the transport is reliable."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._received = b""

    def fileno(self) -> int:
        return self._connection.fileno()

    def send(self, packet: str) -> None:
        raw = packet.encode("latin-1")
        self._write(raw if packet == INTERRUPT else b"$%s#%02x" % (raw, sum(raw) % 256))

    def has_message(self) -> bool:
        return bool(_MESSAGE.match(self._received))

    def fill(self) -> None:
        """Waits for more bytes."""
        try:
            more = self._connection.recv(_LONGEST_PACKET)
        except OSError as error:
            raise Closed(self) from error
        self._received += more
        if not more or len(self._received) > 2 * _LONGEST_PACKET:
            raise Closed(self)

    def receive(self) -> str:
        while not (message := _MESSAGE.match(self._received)):
            self.fill()
        self._received = self._received[message.end() :]
        if message[1] is None:
            return INTERRUPT
        self._write(b"+")
        return message[1].decode("latin-1")

    def ask(self, packet: str) -> str:
        self.send(packet)
        return self.receive()

    def _write(self, raw: bytes) -> None:
        try:
            self._connection.sendall(raw)
        except OSError as error:
            raise Closed(self) from error
