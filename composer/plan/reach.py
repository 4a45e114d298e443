"""Which components a component's threads can enter, and whose threads can enter it."""

from collections.abc import Iterable, Mapping


def find_reach(servers: Mapping[int, Iterable[int]], always: Iterable[int]) -> dict[int, list[int]]:
    """By id, each list from the highest down. All reach `always`, which precede the rest."""
    everyones = frozenset(always)
    reach: dict[int, list[int]] = {}
    beyond: dict[frozenset[int], list[int]] = {}  # replicas have the same servers
    for id in sorted(servers):
        if id in everyones:
            reach[id] = sorted(everyones, reverse=True)
            continue
        direct = frozenset(servers[id]) - {id}
        if direct not in beyond:
            found = everyones.union(*(reach[server] for server in direct))
            beyond[direct] = sorted(found, reverse=True)
        reach[id] = [id, *beyond[direct]]
    return reach


def find_visitors(reach: Mapping[int, list[int]]) -> dict[int, list[int]]:
    """By id, the other components that reach it, from the lowest up."""
    visitors: dict[int, list[int]] = {id: [] for id in reach}
    for home, reached in reach.items():
        for id in reached:
            if id != home:
                visitors[id].append(home)
    return visitors
