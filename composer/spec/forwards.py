"""Published ports, as specs and the command line write them: "HOST:GUEST", or two ranges."""

import re

from composer.errors import JanusError
from composer.spec.document.table import Table
from composer.spec.problems import quoted

MAX_PORT = 65535
# QEMU takes them all in one argument, which Linux limits to 128 KiB.
MAX_FORWARDS = 1400

Forward = tuple[int, int]  # host port, guest port

_PORTS = r"([0-9]{1,5})(?:-([0-9]{1,5}))?"


def parse_forwards(text: str) -> list[Forward]:
    """The error's message says what was expected."""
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
    check_count(len(host))
    return list(zip(host, guest, strict=True))


def read_publish(system: Table) -> list[Forward]:
    forwards: dict[int, int] = {}
    for text in system.list_of("publish", str):
        try:
            pairs = dict(parse_forwards(text))
            if twice := pairs.keys() & forwards.keys():
                raise JanusError(f"the host's port {min(twice)} is published twice")
            check_count(len(forwards) + len(pairs))
            forwards |= pairs
        except JanusError as error:
            system.complain("publish", f"cannot publish {quoted(text)}: {error}", text)
    return list(forwards.items())


def check_count(count: int) -> None:
    if count > MAX_FORWARDS:
        raise JanusError(f"at most {MAX_FORWARDS} ports can be published, not {count}")
