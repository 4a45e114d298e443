"""An epoll echo server's requests, among few open connections and among many."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from itertools import cycle, repeat

from bench.harness import catalog
from bench.harness.findings import Findings
from bench.harness.guests.server import Server, machine_for, serving
from bench.harness.linux.image import echo_machine
from bench.harness.network import requests
from bench.harness.results import INSTRUCTIONS, JANUS, LINUX, summarise
from bench.harness.workload import Exchange
from composer.run.qemu.network import allow_descriptors

PORT = 7007  # as in bench/sockets
_ECHO = Exchange(bytes(range(64, 128)), bytes(range(64, 128)))


class _Rota:
    """Sends each request on the next of its connections."""

    def __init__(self, clients: Sequence[requests.Client]) -> None:
        self._clients = cycle(clients)
        self._asked = clients[0]

    def send(self, exchange: Exchange) -> None:
        self._asked = next(self._clients)
        self._asked.send(exchange)

    def await_replies(self) -> None:
        self._asked.await_replies()


def count_requests(server: Server, connections: int, count: int = requests.REQUESTS) -> list[int]:
    with ExitStack() as stack:
        clients = []
        for _ in range(connections):
            clients.append(stack.enter_context(requests.client(server, PORT, "tcp")))
            clients[-1].ask([_ECHO])
        return requests.count_bursts(server, _Rota(clients), repeat(_ECHO), 1, count)


def measure(findings: Findings, names: Collection[str], system: str) -> None:
    allow_descriptors([])
    machine = (
        echo_machine() if system == LINUX else machine_for(catalog.SOCKETS_SPEC, system == JANUS)
    )
    with serving(f"the echo server ({system})", machine, [PORT]) as server:
        server.console.wait_for("echoing")
        for name, connections in catalog.SOCKETS.items():
            if name in names:
                samples = count_requests(server, connections)
                findings.results.append(summarise(name, system, INSTRUCTIONS, samples))
