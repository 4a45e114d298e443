"""Checks how a spec's entries fit together."""

from composer.plan.cycles import break_cycles
from composer.plan.keyspaces import check_keyspace
from composer.spec.catalog import Catalog
from composer.spec.document.table import Table
from composer.spec.entries import CONSTRUCTOR, IMPLIED_SERVERS, SCHEDULER, Component, Dependency
from composer.spec.network import DNS, OWN_LOOPBACK
from composer.spec.problems import near_miss, quoted


def check_entry(component: Component, components: dict[str, Component], catalog: Catalog) -> None:
    _check_implements(component, catalog)
    _check_ipc(component, components)
    check_keyspace(component, components)
    for dep in component.deps:
        server = components.get(dep.server)
        # One without a program has had its error.
        if (flaw := dep_flaw(dep, components)) and not (server and server.is_unreadable):
            component.table.complain("deps", flaw, dep.server)


def _check_implements(component: Component, catalog: Catalog) -> None:
    for name in component.settings.implements:
        if name not in catalog.files:
            problem = f"there is no interface {quoted(name)}{near_miss(name, catalog.files)}"
        elif IMPLIED_SERVERS.get(name, component.name) != component.name:
            problem = f'only the component "{IMPLIED_SERVERS[name]}" can implement "{name}"'
        else:
            continue
        component.table.complain("implements", problem, name)


def _why_unknown(name: str, components: dict[str, Component]) -> str:
    if any(each.entry == name for each in components.values()):
        return f'{quoted(name)} has replicas: depend on one, such as "{name}-0"'
    return f"there is no component {quoted(name)}{near_miss(name, components)}"


def _check_ipc(client: Component, components: dict[str, Component]) -> None:
    for name in client.scheduling.ipc:
        if name not in components:
            client.table.complain("ipc", _why_unknown(name, components), name)
        elif name in (CONSTRUCTOR, SCHEDULER):
            client.table.complain("ipc", f'"{name}" takes no rendezvous')


def dep_flaw(dep: Dependency, components: dict[str, Component]) -> str | None:
    name = quoted(dep.server)
    if dep.server not in components:
        return _why_unknown(dep.server, components)
    if not (offered := components[dep.server].settings.implements):
        return f'{name} implements no interface: give it "implements"'
    if dep.interface is not None and dep.interface not in offered:
        return (
            f"{name} does not implement {quoted(dep.interface)}{near_miss(dep.interface, offered)}"
        )
    return None


def check_sole_grants(components: dict[str, Component]) -> None:
    for grant in ("nic", "console"):
        holders = [each for each in components.values() if grant in each.grants]
        for holder in holders[1:]:
            holder.table.complain("grants", f'"{grant}" is already granted to "{holders[0].name}"')


def check_network(components: dict[str, Component], system: Table, is_published: bool) -> None:
    holders = [each for each in components.values() if "nic" in each.grants]
    if is_published and not holders:
        system.complain("publish", '"publish" needs a component with grants = ["nic"]')
    clashes: set[tuple[str, str]] = set()  # replicas would fill the report
    owners: dict[int, Component] = {}
    for component in components.values():
        if component.ports and not holders:
            component.table.complain("ports", '"ports" needs a component with grants = ["nic"]')
        for port in (each.machine for each in component.ports):
            if port in owners and (component.entry, owners[port].entry) not in clashes:
                clashes.add((component.entry, owners[port].entry))
                problem = f'port {port} is already granted to "{owners[port].name}"'
                component.table.complain("ports", problem, port)
            owners.setdefault(port, component)
    entries = {each.entry: each for each in components.values()}
    known = entries | components
    for component in entries.values() if holders else ():
        key = "connect" if component.connect else "ports" if component.ports else None
        if key and not component.is_unreadable and not _calls(component, holders[0].name):
            problem = f'"{key}" needs the network: give it deps = ["{holders[0].name}"]'
            if key == "connect":
                component.table.complain(key, problem)
            else:  # version 1 of the format allows it
                component.table.problems.note(component.table.where(key), problem)
    for component in (each for each in entries.values() if each.connect):
        if holders:
            _check_connect(component, known, holders[0].name)
        else:
            component.table.complain("connect", '"connect" needs a component with grants = ["nic"]')


def _calls(component: Component, server: str) -> bool:
    return component.name == server or any(dep.server == server for dep in component.deps)


def _check_connect(component: Component, known: dict[str, Component], manager: str) -> None:
    for destination in component.connect:
        if (name := destination.name) is None:
            continue
        if name not in known and name == "localhost":
            problem = OWN_LOOPBACK
        elif name not in known and "." in name:
            problem = (
                "a host name cannot be checked when a packet is sent: list the host's address or "
                'a prefix, and "dns" if the program looks the name up'
            )
        elif name not in known:
            problem = f"there is no component {quoted(name)}{near_miss(name, [*known, DNS])}"
        elif "memcached" in known[name].settings.implements and not _calls(known[name], manager):
            problem = f'"{name}" has no sockets: name a memcached-tenant that has it in its "deps"'
        elif not any(dep.server == manager for dep in known[name].deps):
            problem = f'"{name}" is not on the network: give it deps = ["{manager}"]'
        elif inner := _meant_port(known[name], destination.port):
            problem = f'tenants reach one another by the port that is bound: write "{name}:{inner}"'
        else:
            continue
        text = destination.text
        component.table.complain("connect", f"cannot connect to {quoted(text)}: {problem}", text)


def _meant_port(server: Component, port: int | None) -> int | None:
    """The inner port, if `port` is only the machine's port that leads to it."""
    if any(each.inner == port for each in server.ports):
        return None
    return next((each.inner for each in server.ports if each.machine == port), None)


def servers_first(components: dict[str, Component]) -> dict[str, Component]:
    """The spec's order, except that servers move ahead of their first client."""
    servers = {
        name: [dep.server for dep in each.deps if dep.server in components]
        for name, each in components.items()
    }
    for cycle in break_cycles(servers):
        problem = f"deps form a cycle: {' -> '.join(cycle)}"
        components[cycle[0]].table.complain("deps", problem, cycle[1])
    ordered: dict[str, Component] = {}
    pending = list(reversed(components))
    while pending:
        if pending[-1] in ordered:
            pending.pop()
        elif waiting := [name for name in servers[pending[-1]] if name not in ordered]:
            pending += reversed(waiting)
        else:
            name = pending.pop()
            ordered[name] = components[name]
    return ordered
