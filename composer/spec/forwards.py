"""Published ports, as specs and the command line write them: "HOST:GUEST", or two ranges."""

import re
import resource
from collections.abc import Sequence

from composer.errors import JanusError
from composer.run.qemu.network import LOOPBACK, Forward
from composer.spec.document.table import Table
from composer.spec.problems import quoted

MAX_PORT = 65535
# QEMU takes them all in one argument, which Linux limits to 128 KiB.
MAX_FORWARDS = 1400

_PORTS = r"([0-9]{1,5})(?:-([0-9]{1,5}))?"
_MAX_REMARKS = 8
_SPARE_DESCRIPTORS = 256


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
    _check_count(len(host))
    return list(zip(host, guest, strict=True))


def read_publish(system: Table) -> list[Forward]:
    forwards: dict[int, int] = {}
    for text in system.list_of("publish", str):
        try:
            pairs = dict(parse_forwards(text))
            if twice := pairs.keys() & forwards.keys():
                raise JanusError(f"the host's port {min(twice)} is published twice")
            _check_count(len(forwards) + len(pairs))
            forwards |= pairs
        except JanusError as error:
            system.complain("publish", f"cannot publish {quoted(text)}: {error}", text)
    return list(forwards.items())


def _check_count(count: int) -> None:
    if count > MAX_FORWARDS:
        raise JanusError(f"at most {MAX_FORWARDS} ports can be published, not {count}")


def describe_forwards(forwards: Sequence[Forward]) -> list[str]:
    """A few lines, however many ports there are."""
    runs: list[list[Forward]] = []
    for host, guest in forwards:
        if not runs or runs[-1][-1] != (host - 1, guest - 1):
            runs.append([])
        runs[-1].append((host, guest))
    lines = []
    for run in runs[:_MAX_REMARKS]:
        (host, guest), (last_host, last_guest) = run[0], run[-1]
        ports = f"{host}-{last_host} to ports {guest}-{last_guest}"
        ports = ports if len(run) > 1 else f"{host} to port {guest}"
        lines.append(f"forwarding {LOOPBACK}:{ports}, TCP and UDP")
    if rest := sum(map(len, runs[_MAX_REMARKS:])):
        lines.append(f"and {rest} more")
    return lines


def allow_descriptors(forwards: Sequence[Forward]) -> None:
    """QEMU inherits our limit, and holds two sockets for each port and one for each connection."""
    _check_count(len(forwards))
    needed = 2 * len(forwards) + _SPARE_DESCRIPTORS
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if forwards and most < needed:
        raise JanusError(
            f"publishing {len(forwards)} ports takes {needed} open files, "
            f"and `ulimit -Hn` allows {most}"
        )
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
