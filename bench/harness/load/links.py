"""Connections to a memcached that never block, and that know each request's right reply."""

import re
import socket
from abc import ABC, abstractmethod
from collections import deque
from dataclasses import dataclass
from typing import NoReturn

from bench.harness.workload import Exchange
from composer.errors import JanusError
from composer.spec.problems import quoted

IDS = 1 << 16  # of UDP requests; a link uses each once
_CONNECT_SECONDS = 10
_BUFFER_BYTES = 4 << 20
_DATAGRAMS_PER_TURN = 64


@dataclass(frozen=True)
class Target:
    host: str
    port: int
    udp: bool

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port} ({'UDP' if self.udp else 'TCP'})"


def parse_target(text: str, udp: bool) -> Target:
    parts = re.fullmatch(r"(?:\[([\w:.%]+)\]|([\w.-]+)):([0-9]{1,5})", text)
    if not parts or not 1 <= int(parts[3]) <= 65535:
        raise JanusError(f"{quoted(text)} is not HOST:PORT, with a port from 1 to 65535")
    return Target(parts[1] or parts[2], int(parts[3]), udp)


class Link(ABC):
    def __init__(self, target: Target, connection: socket.socket) -> None:
        self._target = target
        self._socket = connection
        self.fileno = connection.fileno
        self.close = connection.close
        self.unsent = bytearray()

    @abstractmethod
    def send(self, exchange: Exchange, due: float) -> None: ...

    @abstractmethod
    def receive(self) -> list[float]:
        """When those requests were due whose replies have come."""

    def flush(self) -> None:
        del self.unsent[: self._write(self.unsent)]

    def _write(self, data: bytes | bytearray) -> int:
        try:
            return self._socket.send(data)
        except BlockingIOError:
            return 0
        except OSError as error:
            self._fail(str(error.strerror))

    def _read(self) -> bytes | None:
        try:
            return self._socket.recv(1 << 16)
        except BlockingIOError:
            return None
        except OSError as error:
            self._fail(str(error.strerror))

    def _fail(self, cause: str) -> NoReturn:
        raise JanusError(f"{self._target}: {cause}")

    def _refuse(self, reply: bytes | bytearray) -> NoReturn:
        self._fail(f"a reply is wrong: {bytes(reply[:80])!r}")


class _Stream(Link):
    """Requests go out when they are due, whether or not those before have been answered."""

    def __init__(self, target: Target, connection: socket.socket) -> None:
        super().__init__(target, connection)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._awaited: deque[tuple[bytes, float]] = deque()
        self._received = bytearray()

    def send(self, exchange: Exchange, due: float) -> None:
        self._awaited.append((exchange.reply, due))
        self.unsent += exchange.request
        self.flush()

    def receive(self) -> list[float]:
        if (data := self._read()) == b"":
            self._fail("it closed the connection")
        self._received += data or b""
        answered = []
        while self._awaited and self._received.startswith(self._awaited[0][0]):
            reply, due = self._awaited.popleft()
            del self._received[: len(reply)]
            answered.append(due)
        if not (self._awaited[0][0] if self._awaited else b"").startswith(self._received):
            self._refuse(self._received)
        return answered


class _Datagrams(Link):
    def __init__(self, target: Target, connection: socket.socket) -> None:
        super().__init__(target, connection)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
        self._sent: list[tuple[bytes, float | None]] = []  # by id; no time once it is answered

    def send(self, exchange: Exchange, due: float) -> None:
        framed = exchange.framed(len(self._sent))
        self._sent.append((framed.reply, due))
        self._write(framed.request)

    def receive(self) -> list[float]:
        answered = []
        for _ in range(_DATAGRAMS_PER_TURN):
            if (data := self._read()) is None:
                break
            number = int.from_bytes(data[:2])
            reply, due = self._sent[number] if number < len(self._sent) else (None, None)
            if data != reply:
                self._refuse(data)
            if due is not None:  # else the network has doubled it
                answered.append(due)
                self._sent[number] = (data, None)
        return answered


def open_link(target: Target) -> Link:
    try:
        if target.udp:
            found = socket.getaddrinfo(target.host, target.port, type=socket.SOCK_DGRAM)
            family, kind, _, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
            connection = socket.socket(family, kind)
            connection.connect(address)
        else:
            connection = socket.create_connection((target.host, target.port), _CONNECT_SECONDS)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise JanusError(f"cannot connect to {target}: {cause}") from error
    connection.setblocking(False)
    return (_Datagrams if target.udp else _Stream)(target, connection)
