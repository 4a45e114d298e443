"""Published ports, as specs and the command line write them: "HOST:GUEST", or two ranges."""

import re
from collections.abc import Iterator

from composer.errors import JanusError
from composer.spec.document.table import Table
from composer.spec.problems import quoted

Forward = tuple[int, int]  # host port, guest port

MAX_PORT = 65535

_PORTS = r"([0-9]{1,5})(?:-([0-9]{1,5}))?"


def parse_forwards(text: str) -> list[Forward]:
    """The error's message says what was expected."""
    return list(_pairs(text))


def _pairs(text: str) -> Iterator[Forward]:
    match = re.fullmatch(f"{_PORTS}:{_PORTS}", text)
    if not match or not all(1 <= int(port) <= MAX_PORT for port in match.groups() if port):
        raise JanusError(
            f'expected "HOST:GUEST", two ports from 1 to {MAX_PORT}, '
            'or two ranges such as "8000-8009:80-89"'
        )
    host, guest = (range(int(match[i]), int(match[i + 1] or match[i]) + 1) for i in (1, 3))
    if not host or not guest:
        raise JanusError("a range goes from its lowest port to its highest")
    if len(host) != len(guest):
        raise JanusError(f"the host's side has {len(host)} ports, and the guest's {len(guest)}")
    return zip(host, guest, strict=True)


def read_publish(system: Table) -> list[Forward]:
    forwards: dict[int, int] = {}
    for text in system.list_of("publish", str):
        try:
            for host, guest in _pairs(text):
                if host in forwards:
                    raise JanusError(f"the host's port {host} is published twice")
                forwards[host] = guest
        except JanusError as error:
            system.complain("publish", f"cannot publish {quoted(text)}: {error}", text)
    return list(forwards.items())
