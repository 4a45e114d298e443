"""Which clients of a memcached share a keyspace. It learns that from the plan, not from them."""

from collections.abc import Mapping

from composer.paths import SOURCE_ROOT
from composer.spec.entries import Component
from composer.spec.problems import quoted

_INTERFACES = frozenset({"memcached", "memcached_items"})
_AGGREGATOR = SOURCE_ROOT / "components/aggregating-tenant"


def keeps_keyspaces(server: Component) -> bool:
    return not _INTERFACES.isdisjoint(server.settings.implements)


def check_keyspace(client: Component, components: Mapping[str, Component]) -> None:
    servers = [components.get(dep.server) for dep in client.deps]
    # A server that is unknown, or has no program, has had its error.
    if client.keyspace and all(
        each and not each.is_unreadable and not keeps_keyspaces(each) for each in servers
    ):
        client.table.complain("keyspace", '"keyspace" needs a memcached among the "deps"')


def note_empty_keyspaces(components: Mapping[str, Component]) -> None:
    """An aggregating tenant stores nothing, so it needs a keyspace in which another client does."""
    readers = {
        each.entry: each
        for each in components.values()
        if each.recipe and each.recipe.folder == _AGGREGATOR
    }
    written = {
        (dep.server, each.keyspace)
        for each in components.values()
        if each.keyspace and each.entry not in readers
        for dep in each.deps
    }
    for name, reader in readers.items():
        servers = [components[dep.server] for dep in reader.deps if dep.server in components]
        keepers = [each.name for each in servers if keeps_keyspaces(each)]
        if keepers and not any((server, reader.keyspace) in written for server in keepers):
            reader.table.problems.note(
                reader.table.where("keyspace" if reader.keyspace else "img"),
                f"every get of {quoted(name)} will miss, since nothing stores items in its "
                'keyspace: give it and the tenant that stores them the same keyspace = "NAME"',
            )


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
