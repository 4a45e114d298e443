"""Reads a component's `ports` and `connect`. Whether a name is a component's is for the plan."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_interface, ip_network

from composer.errors import JanusError
from composer.spec.document.table import Table, kind_of
from composer.spec.forwards import MAX_PORT
from composer.spec.problems import quoted

Network = IPv4Network | IPv6Network

DNS = "dns"
MAX_DESTINATIONS = 256

# QEMU's user network passes these on to the host's loopback and its resolver. The last are those of
# composer/run/qemu/preload/replies.c.
HOST_ALIASES = (ip_network("10.0.2.0/24"), ip_network("fec0::/64"), ip_network("198.18.0.0/15"))
OWN_LOOPBACK = "a component's loopback is its own, and the host's is 10.0.2.2"
NO_MACHINES = {
    ip_network("127.0.0.0/8"): OWN_LOOPBACK,
    ip_network("0.0.0.0/8"): 'no machine has such an address, and all of IPv4 is "0.0.0.0/0"',
    ip_network("224.0.0.0/4"): "there is no multicast",
    ip_network("240.0.0.0/4"): 'such addresses are reserved: write a component\'s name, or "dns"',
    ip_network("::/64"): "such addresses are reserved, and IPv4 is written as IPv4",
    ip_network("fe80::/10"): "link-local addresses are out of reach",
    ip_network("ff00::/8"): "there is no multicast",
}

_EXAMPLES = '"192.0.2.7:5432", "10.1.0.0/16", "[2001:db8::1]:443", "cache:6379" or "dns"'


@dataclass(frozen=True)
class Port:
    machine: int
    inner: int  # the one that the program binds


@dataclass(frozen=True)
class Destination:
    """One entry of `connect`: addresses, a name, or neither for DNS."""

    text: str
    network: Network | None = None
    name: str | None = None
    port: int | None = None  # None: any

    @property
    def is_dns(self) -> bool:
        return self.text == DNS


def read_ports(table: Table) -> tuple[Port, ...]:
    ports: dict[int, Port] = {}
    for item in table.get("ports", list) or []:
        try:
            port = _port(item)
        except JanusError as error:
            table.complain("ports", str(error), item if isinstance(item, str) else None)
            continue
        if port.inner in ports:
            problem = f"port {port.inner} is given twice: it can stand for one port of the machine"
            table.complain("ports", problem, item)
        ports.setdefault(port.inner, port)
    return tuple(ports.values())


def _port(item: object) -> Port:
    if type(item) is int:
        if not 1 <= item <= MAX_PORT:
            shown = f", not {item}" if item.bit_length() <= 64 else ""
            raise JanusError(f'each of "ports" must be from 1 to {MAX_PORT}{shown}')
        return Port(item, item)
    if not isinstance(item, str):
        raise JanusError(
            f'each of "ports" must be a whole number or like "8080:80", not {kind_of(item)}'
        )
    match = re.fullmatch(r"([0-9]{1,5})(?::([0-9]{1,5}))?", item)
    if not match or not all(1 <= int(each) <= MAX_PORT for each in match.groups() if each):
        raise JanusError(
            f'{quoted(item)} in "ports" must be the machine\'s port and the one that the program '
            f'binds, each from 1 to {MAX_PORT}, like "8080:80"'
        )
    return Port(int(match[1]), int(match[2] or match[1]))


def read_connect(table: Table) -> tuple[Destination, ...]:
    texts = table.set_of("connect", str)
    if len(texts) > MAX_DESTINATIONS:
        problem = f'"connect" can list {MAX_DESTINATIONS} destinations, not {len(texts)}'
        table.complain("connect", f"{problem}: use prefixes")
        return ()
    destinations = []
    for text in texts:
        try:
            destinations.append(_destination(text))
        except JanusError as error:
            table.complain("connect", f"cannot connect to {quoted(text)}: {error}", text)
    return tuple(destinations)


def _destination(text: str) -> Destination:
    if text == DNS:
        return Destination(text)
    match = re.fullmatch(
        r"\[([0-9a-f:./]+)\](?::([0-9]+))?|([\w.-]+(?:/[0-9]+)?)(?::([0-9]+))?|([0-9a-f:./]+)",
        text,
        re.ASCII | re.IGNORECASE,
    )
    if not match:
        raise JanusError(f"write it like {_EXAMPLES}")
    host, digits = match[1] or match[3] or match[5], match[2] or match[4]
    if digits and not (len(digits) <= 5 and 1 <= int(digits) <= MAX_PORT):
        raise JanusError(f"the port must be from 1 to {MAX_PORT}")
    port = int(digits) if digits else None
    if match[3] and not re.fullmatch(r"[0-9]+(\.[0-9]+){3}|.*/.*", host):
        return Destination(text, name=host, port=port)
    return Destination(text, network=_network(host), port=port)


def _network(text: str) -> Network:
    try:
        written = ip_interface(text)
    except ValueError as error:
        raise JanusError(f"that is no address or prefix: write it like {_EXAMPLES}") from error
    network = written.network
    if written.ip != network.network_address:
        raise JanusError(f'write "{network}" for the prefix, or "{written.ip}" for one machine')
    for reserved, reason in NO_MACHINES.items():
        if _lies_in(network, reserved):
            raise JanusError(reason)
    for aliases in HOST_ALIASES:
        if network.num_addresses > 1 and _lies_in(network, aliases):
            raise JanusError(
                f"no prefix covers {aliases}, which under QEMU leads to the host's loopback: "
                f'name each address, as in "{aliases[2]}"'
            )
    return network


def _lies_in(network: Network, wider: Network) -> bool:
    return network[0] in wider and network[-1] in wider
