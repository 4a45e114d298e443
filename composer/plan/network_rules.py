"""Who has which port and may call whom, as the NIC manager reads it."""

from collections.abc import Iterable, Iterator
from ipaddress import IPv4Address, IPv6Address
from itertools import groupby

from composer.plan.names import DNS_ADDRESS, tenant_address
from composer.plan.system import System
from composer.spec.network import HOST_ALIASES, NO_MACHINES, Destination, Network

Span = tuple[IPv4Address | IPv6Address, IPv4Address | IPv6Address]  # the first and the last

_DNS_PORT = 53


def tenants(system: System) -> set[str]:
    """The components that have ports, may call somebody, or may be called."""
    components = system.components.values()
    names = {each.name for component in components for each in component.connect if each.name}
    named = {member for name in names for member in system.members[name]}
    return named | {each.name for each in components if each.ports or each.connect}


def manager_params(system: System) -> list[tuple[str, str]]:
    """components/nicmgr/net/state/configure.h has the formats."""
    ids, everyone = system.ids(), tenants(system)
    ports = ",".join(
        f"{port.machine}:{ids[each.name]}{f'={port.inner}' * (port.inner != port.machine)}"
        + "*" * each.is_template
        for each in system.components.values()
        for port in each.ports
    )
    groups = []
    for _, run in groupby(system.components.values(), lambda c: (c.entry, c.name in everyone)):
        first, *others = run
        if first.name in everyone and (first.connect or not first.ports):
            rules = (
                f"{low}-{high}/{_DNS_PORT if each.is_dns else each.port or 0}"
                for each in first.connect
                for low, high in _spans(system, each)
            )
            id = ids[first.name]
            groups.append(f"{id}-{id + len(others)}{'*' * first.is_template}={','.join(rules)}")
    return [("janus.ports", ports), *([("janus.connect", ";".join(groups))] if groups else [])]


def _spans(system: System, destination: Destination) -> Iterable[Span]:
    if destination.network:
        return _covered(destination.network)
    if not destination.name:
        return [(DNS_ADDRESS, DNS_ADDRESS)]
    numbered = enumerate(system.members[destination.name].values())
    runs = ([id for _, id in run] for _, run in groupby(numbered, lambda pair: pair[1] - pair[0]))
    return [(tenant_address(run[0]), tenant_address(run[-1])) for run in runs]


def _covered(network: Network) -> Iterator[Span]:
    """A prefix has holes where it would reach the host's loopback, other tenants or DNS."""
    holes = [each for each in (*NO_MACHINES, *HOST_ALIASES) if each[0] in network]
    holes = sorted(holes, key=lambda each: int(each[0])) if network.num_addresses > 1 else []
    kind, start, end = type(network[0]), int(network[0]), int(network[-1])
    for hole in holes:
        if start < int(hole[0]):
            yield kind(start), hole[0] - 1
        start = int(hole[-1]) + 1
    if start <= end:
        yield kind(start), kind(end)
