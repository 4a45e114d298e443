"""What a component's folder proposes and a spec may override."""

import re
from dataclasses import dataclass

from composer.host.layout import Layout
from composer.spec.catalog import Catalog
from composer.spec.document.table import Table
from composer.spec.problems import quoted

SETTING_KEYS = ("implements", "memory", "stack", "priority", "threads", "regions")

_ROOM_ABOVE_STACK = 64 << 10  # for the thread's context, and some thread-local data
_SIZE = re.compile(r"([0-9]{1,20}) ?(?:([KMG])(?:i?B)?)?", re.IGNORECASE)
_SHIFTS = {"": 0, "K": 10, "M": 20, "G": 30}


@dataclass(frozen=True)
class Settings:
    implements: tuple[str, ...] = ()
    memory: int = 8 << 20
    stack: int = 128 << 10
    priority: int = 20
    threads: int | None = None  # None: see quotas.py
    regions: int | None = None


@dataclass(frozen=True)
class Limits:
    components: int
    cores: int
    threads: int
    regions: int
    keys: range
    priorities: range
    page: int
    memory: int
    stack: int


def read_limits(layout: Layout, catalog: Catalog) -> Limits:
    sched = {constant.name: constant.value for constant in catalog.interfaces["sched"].constants}
    return Limits(
        components=layout["MAX_COMPONENTS"] - 1,  # ids count from 1
        cores=layout["MAX_CORES"],
        threads=layout["MAX_THREADS"] - 1,
        regions=layout["MAX_REGIONS"] - 1,
        keys=range(layout["FIRST_COMPONENT_KEY"], layout["KEY_COUNT"]),
        priorities=range(sched["SCHED_LOWEST_PRIORITY"], sched["SCHED_HIGHEST_PRIORITY"] + 1),
        page=layout["PAGE_BYTES"],
        memory=layout["HEAP_AREA_END"] - layout["HEAP_AREA"],
        stack=layout["MAX_STACK_BYTES"] - _ROOM_ABOVE_STACK,
    )


def read_settings(table: Table, defaults: Settings, limits: Limits) -> Settings:
    priority = table.number("priority", limits.priorities[0], limits.priorities[-1])
    regions = table.number("regions", 0, limits.regions)
    return Settings(
        implements=_implements(table) if "implements" in table.values else defaults.implements,
        memory=_size(table, "memory", limits.page, limits.memory) or defaults.memory,
        stack=_size(table, "stack", limits.page, limits.stack) or defaults.stack,
        priority=defaults.priority if priority is None else priority,
        threads=table.number("threads", 1, limits.threads) or defaults.threads,
        regions=defaults.regions if regions is None else regions,
    )


def format_size(size: int) -> str:
    unit = max(
        (unit for unit in _SHIFTS if size % (1 << _SHIFTS[unit]) == 0), key=_SHIFTS.__getitem__
    )
    return f"{size >> _SHIFTS[unit]}{unit}"


def _implements(table: Table) -> tuple[str, ...]:
    names = []
    for entry in table.tables("implements", shorthand="interface"):
        entry.allow(["interface"])
        if (name := entry.require("interface", str)) is not None:
            names.append(name)
    return tuple(sorted(set(names)))


def _size(table: Table, key: str, lowest: int, highest: int) -> int | None:
    value = table.values.get(key)
    if value is None:
        return None
    if isinstance(value, str) and (match := _SIZE.fullmatch(value)):
        value = int(match[1]) << _SHIFTS[(match[2] or "").upper()]
    if type(value) is not int:
        shown = f", not {quoted(value)}" if isinstance(value, str) else ""
        table.complain(key, f'"{key}" must be a size such as "64K", "16M" or "1G"{shown}')
    elif not lowest <= value <= highest:
        table.complain(key, f'"{key}" must be from {format_size(lowest)} to {format_size(highest)}')
    else:
        return value
    return None
