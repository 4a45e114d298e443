"""The plan's lists that spare the constructor a walk over all components."""

import struct
from collections.abc import Callable, Sequence

from composer.plan.reach import find_reach, find_visitors
from composer.plan.system import System
from composer.spec.entries import CONSTRUCTOR, SCHEDULER

Append = Callable[[bytes], int]  # puts them in the payload, and returns their offset


def pack_lists(system: System, append: Append) -> tuple[dict[str, int], int]:
    """Their fields of struct plan, and the number of stack ids."""
    ids, components = system.ids(), system.components
    reach, stacks = _pack_reach(system, append)
    by_priority = [name for name in components if name not in (CONSTRUCTOR, SCHEDULER)]
    by_priority.sort(key=lambda name: -components[name].settings.priority)
    return {
        "reach": reach,
        "by_priority": append(_words([ids[name] for name in by_priority])),
        "by_name": append(_words([ids[name] for name in sorted(ids)])),
        "key_owners": append(_words(_key_owners(system))),
    }, stacks


def _pack_reach(system: System, append: Append) -> tuple[int, int]:
    ids, components = system.ids(), system.components
    always = (ids[CONSTRUCTOR], ids[SCHEDULER])
    servers = {id: [ids[dep.server] for dep in components[name].deps] for name, id in ids.items()}
    reach = find_reach(servers, always)
    visitors = find_visitors(reach)
    for id in always:  # they never stop
        visitors[id].clear()
    entries, stacks = [], 0
    for name, id in ids.items():
        visits = []
        for host in reach[id]:
            visits += [host, stacks]
            if host not in always:
                stacks += components[name].settings.threads or 0
        entry = {
            "visits": append(_words(visits)),
            "visit_count": len(reach[id]),
            "visitors": append(_words(visitors[id])),
            "visitor_count": len(visitors[id]),
        }
        entries.append(system.layout.pack("plan_reach", entry))
    return append(b"".join(entries)), stacks


def _key_owners(system: System) -> list[int]:
    placement, keys = system.placement, system.layout["KEY_COUNT"]
    owners = [0] * keys * len(placement.spaces)
    for name, id in system.ids().items():
        owners[placement.space_of[name] * keys + placement.key_of[name]] = id
    return owners


def _words(numbers: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers)
