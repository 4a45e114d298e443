"""Whether pools fit: each must hold its component's first thread, and the host must hold them all.

The counts follow constructor/build/loader.c and stacks.c, for the smallest program. A test boots
a pool of exactly that size.
"""

import re
from pathlib import Path

from composer.plan.reach import find_reach
from composer.plan.system import System
from composer.spec.entries import CONSTRUCTOR, SCHEDULER, Component
from composer.spec.settings import format_size

# Two page-table nodes, the capability table, the component and its gate table, and the thread.
_OBJECT_PAGES = 6
_PAGES_PER_NODE = 512


def thread_bytes(system: System) -> dict[str, int]:
    """By component, at most. A thread has a stack in every component that it can reach by deps."""
    page = system.layout["PAGE_BYTES"]
    ids = system.ids()
    pages = {ids[name]: _stack_pages(each, page) for name, each in system.components.items()}
    # Servers come first, unless the spec has had an error.
    servers = {
        id: [
            ids[dep.server] for dep in system.components[name].deps if ids.get(dep.server, id) < id
        ]
        for name, id in ids.items()
    }
    reach = find_reach(servers, (ids[CONSTRUCTOR], ids[SCHEDULER]))
    return {
        name: (_OBJECT_PAGES + sum(pages[each] for each in reach[id])) * page
        for name, id in ids.items()
    }


def check_pools(system: System) -> None:
    page = system.layout["PAGE_BYTES"]
    for name, needed in thread_bytes(system).items():
        component = system.components[name]
        settings = component.settings
        if name != CONSTRUCTOR and settings.memory <= needed - page:
            component.table.complain(
                "memory" if "memory" in component.table.values else "stack",
                f'"{component.entry}" needs "memory" of at least {format_size(needed)}, not '
                f"{format_size(settings.memory)}: it pays for its {format_size(settings.stack)} "
                "stack, and for one in each component that it can reach",
            )


def check_total(system: System, host_bytes: int) -> None:
    by_entry: dict[str, int] = {}
    for each in system.components.values():
        by_entry[each.entry] = by_entry.get(each.entry, 0) + each.settings.memory
    if (total := sum(by_entry.values())) > host_bytes:
        largest = max(system.components.values(), key=lambda each: by_entry[each.entry])
        largest.table.complain(
            "memory" if "memory" in largest.table.values else "count",
            f'the components\' "memory" adds up to {total >> 20}M, of which "{largest.entry}" has '
            f"{by_entry[largest.entry] >> 20}M, and this host has {host_bytes >> 20}M to run it in",
        )


def host_bytes() -> int:
    """RAM and swap: by default, Linux refuses QEMU any more."""
    sizes = re.findall(r"(?m)^(?:Mem|Swap)Total: *(\d+) kB", Path("/proc/meminfo").read_text())
    return sum(map(int, sizes)) << 10


def _stack_pages(component: Component, page: int) -> int:
    """With the thread's area above it, and the nodes that map both."""
    pages = -(-component.settings.stack // page) + 1
    return pages + -(-pages // _PAGES_PER_NODE)
