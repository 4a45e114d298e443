"""An epoll echo server's requests, among few open connections and among many."""

import os
import struct
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import cycle, repeat
from typing import BinaryIO

from bench.harness import catalog
from bench.harness.findings import Findings
from bench.harness.guests.console import PATIENCE_SECONDS
from bench.harness.guests.server import Server, machine_for, serving
from bench.harness.linux.image import echo_machine
from bench.harness.network import requests
from bench.harness.results import INSTRUCTIONS, JANUS, LINUX, summarise
from bench.harness.workload import Exchange
from composer.run.qemu.network import allow_descriptors

_PORT = 7007  # as in bench/sockets
_REQUESTS = 100
_ECHO = Exchange(bytes(range(64, 128)), bytes(range(64, 128)))
# A capture keeps so much of each frame. Every frame has it, and in TCP it ends with the ports.
_CAPTURED_BYTES = 38
_TO_SERVER = struct.pack("!H", _PORT)


@dataclass(frozen=True)
class Echo:
    server: Server
    capture: BinaryIO

    def await_acknowledgement(self) -> None:
        """QEMU delays it by the guest's clock, which it brings up to date at each pause."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            self.capture.seek(-len(_TO_SERVER), os.SEEK_END)
            if self.capture.read() == _TO_SERVER:
                return
            self.server.pause_when_halted()
            self.server.resume()
        raise self.server.console.failure("its reply was never acknowledged")


class _Rota:
    """Sends each request on the next of its connections.

    Whether QEMU would acknowledge a reply by itself or with the next request depends on the host's
    speed. So each is awaited, and every request brings the server the same packets.
    """

    def __init__(self, echo: Echo, clients: Sequence[requests.Client]) -> None:
        self._echo = echo
        self._clients = cycle(clients)
        self._asked = clients[0]

    def send(self, exchange: Exchange) -> None:
        self._asked = next(self._clients)
        self._asked.send(exchange)

    def await_replies(self) -> None:
        self._asked.await_replies()
        self._echo.await_acknowledgement()


@contextmanager
def echoing(system: str) -> Iterator[Echo]:
    allow_descriptors([])
    machine = (
        echo_machine() if system == LINUX else machine_for(catalog.SOCKETS_SPEC, system == JANUS)
    )
    with open(os.memfd_create("capture"), "rb", buffering=0) as capture:
        dump = f"filter-dump,id=dump,netdev=net,maxlen={_CAPTURED_BYTES}"
        dump += f",file=/dev/fd/{capture.fileno()}"
        machine = replace(
            machine,
            extra_arguments=(*machine.extra_arguments, "-object", dump),
            extra_descriptors=(capture.fileno(),),
        )
        with serving(f"the echo server ({system})", machine, [_PORT]) as server:
            server.console.wait_for("echoing")
            yield Echo(server, capture)


def count_requests(echo: Echo, connections: int, count: int = _REQUESTS) -> list[int]:
    with ExitStack() as stack:
        clients = []
        for _ in range(connections):
            clients.append(stack.enter_context(requests.client(echo.server, _PORT, "tcp")))
            clients[-1].ask([_ECHO])
        return requests.count_bursts(echo.server, _Rota(echo, clients), repeat(_ECHO), 1, count)


def measure(findings: Findings, names: Collection[str], system: str) -> None:
    with echoing(system) as echo:
        for name, connections in catalog.SOCKETS.items():
            if name in names:
                samples = count_requests(echo, connections)
                findings.results.append(summarise(name, system, INSTRUCTIONS, samples))
