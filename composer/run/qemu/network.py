"""QEMU's NICs, and ports of the host's loopback address that are forwarded into the guest."""

import errno
import resource
import socket
from collections.abc import Sequence

from composer.errors import JanusError
from composer.spec.forwards import Forward

LOOPBACK = "127.0.0.1"
GUEST_ADDRESS = "10.0.2.15"
_PROTOCOLS = {"tcp": socket.SOCK_STREAM, "udp": socket.SOCK_DGRAM}
_MAX_REMARKS = 8
SPARE_DESCRIPTORS = 256
# QEMU takes them all in one argument, which Linux limits to 128 KiB.
MOST_LASTING_FORWARDS = 1400
_LEAST_DESCRIPTORS_TO_LEND = 1024

NIC_MODELS = {
    "virtio": "virtio-net-pci,disable-legacy=on",
    "virtio-legacy": "virtio-net-pci,disable-legacy=off,disable-modern=on",
    "e1000": "e1000",
    "e1000e": "e1000e",
}
DEFAULT_NIC = "virtio"
IOMMU_DEVICE = "intel-iommu,intremap=off"


def nic_device(model: str, iommu: bool = False) -> str:
    """The -device for one of NIC_MODELS, on the back end whose id is "net"."""
    # Unless it is told, virtio bypasses an IOMMU. The legacy interface cannot be told.
    platform = ",iommu_platform=on" if iommu and model == "virtio" else ""
    return f"{NIC_MODELS[model]}{platform},netdev=net,mac=52:54:00:12:34:56,romfile="


def user_network(forwards: Sequence[Forward], ipv6: bool = False) -> str:
    """The -netdev back end. Not restrict=on, which drops the replies to forwarded UDP."""
    rules = [
        f"hostfwd={protocol}:{LOOPBACK}:{host}-{GUEST_ADDRESS}:{guest}"
        for host, guest in forwards
        for protocol in _PROTOCOLS
    ]
    return ",".join(["user", *([] if ipv6 else ["ipv6=off"]), *rules])


def forwards_ports(back_end: str) -> bool:
    return ",hostfwd=" in back_end


def require_free_ports(forwards: Sequence[Forward]) -> None:
    seen = set()
    for host, guest in forwards:
        if host in seen:
            raise JanusError(f"host port {host} is published twice")
        seen.add(host)
        for protocol, kind in _PROTOCOLS.items():
            try:
                _try_to_bind(kind, host)
            except OSError as error:
                in_use = error.errno == errno.EADDRINUSE
                cause = "is already in use" if in_use else f"cannot be used ({error.strerror})"
                raise JanusError(
                    f"{protocol.upper()} port {host} on {LOOPBACK} {cause}; "
                    f"choose another with --publish PORT:{guest}"
                ) from error


def _try_to_bind(kind: socket.SocketKind, port: int) -> None:
    with socket.socket(socket.AF_INET, kind) as probe:
        if kind == socket.SOCK_STREAM:
            # As QEMU does, so that connections left over from the last run do not count.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind((LOOPBACK, port))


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


def fit_in_qemu(forwards: Sequence[Forward]) -> bool:
    """Whether it can hold two sockets for each port. If not, lending.py publishes them."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    return len(forwards) <= min(MOST_LASTING_FORWARDS, max(most - SPARE_DESCRIPTORS, 0) // 2)


def needs_aliases(forwards: Sequence[Forward]) -> bool:
    """Whether the guest's port may not tell QEMU which socket a UDP reply must leave from."""
    return not fit_in_qemu(forwards) or len({guest for _, guest in forwards}) < len(forwards)


def allow_descriptors(forwards: Sequence[Forward]) -> None:
    """QEMU inherits our limit, and also holds a socket for each connection."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if not fit_in_qemu(forwards) and most < _LEAST_DESCRIPTORS_TO_LEND:
        needed = min(2 * len(forwards) + SPARE_DESCRIPTORS, _LEAST_DESCRIPTORS_TO_LEND)
        raise JanusError(
            f"publishing {len(forwards)} ports takes {needed} open files, "
            f"and `ulimit -Hn` allows {most}"
        )
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
