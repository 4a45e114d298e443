"""Which clients of a memcached share a keyspace. It learns that from the plan, not from them."""

from collections.abc import Mapping

from composer.spec import Component

_INTERFACES = frozenset({"memcached", "memcached_items"})


def keeps_keyspaces(server: Component) -> bool:
    return not _INTERFACES.isdisjoint(server.settings.implements)


def check_keyspace(client: Component, components: Mapping[str, Component]) -> None:
    servers = [components.get(dep.server) for dep in client.deps]
    # A server that is unknown, or has no program, has had its error.
    if client.keyspace and all(
        each and each.recipe and not keeps_keyspaces(each) for each in servers
    ):
        client.table.complain("keyspace", '"keyspace" needs a memcached among the "deps"')


def keyspace_params(components: Mapping[str, Component], ids: Mapping[str, int]) -> dict[str, str]:
    """For each memcached, "ID:KEYSPACE," for each of its clients. Keyspaces count from 0."""
    pairs: dict[str, list[str]] = {
        name: [] for name, each in components.items() if keeps_keyspaces(each)
    }
    numbers: dict[str, dict[str | int, int]] = {name: {} for name in pairs}
    for name, client in components.items():
        for server in {dep.server for dep in client.deps if dep.server in pairs}:
            known = numbers[server]
            number = known.setdefault(client.keyspace or ids[name], len(known))
            pairs[server].append(f"{ids[name]}:{number},")
    return {name: "".join(each) for name, each in pairs.items()}
