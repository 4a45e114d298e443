"""Gives each component an address space and a protection key.

A split space sees all the spaces above it, so its keys continue after theirs; siblings never
see each other, and reuse keys.
"""

import graphlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from composer.plan.cycles import break_cycles
from composer.spec.document.table import Table
from composer.spec.entries import CONSTRUCTOR, SCHEDULER, Component, read_name
from composer.spec.linux import is_flat
from composer.spec.problems import near_miss, quoted

_IMPLIED_ROOT = "(root)"  # no spec can give this name


@dataclass(frozen=True)
class Space:
    name: str
    parent: int | None
    keys: range


class Placement:
    def __init__(self, keys: range, constructor_key: int) -> None:
        self._keys = keys
        self.spaces = [Space(CONSTRUCTOR, None, range(constructor_key, constructor_key + 1))]
        self.space_of = {CONSTRUCTOR: 0}
        self.key_of = {CONSTRUCTOR: constructor_key}

    def free_keys(self, parent: int | None) -> range:
        """The keys left for a new space."""
        start = self._keys.start if parent is None else self.spaces[parent].keys.stop
        return range(start, self._keys.stop)

    def add(self, name: str, parent: int | None, members: Sequence[str]) -> int:
        keys = self.free_keys(parent)[: len(members)]
        for member, key in zip(members, keys, strict=True):
            self.space_of[member] = len(self.spaces)
            self.key_of[member] = key
        self.spaces.append(Space(name, parent, keys))
        return len(self.spaces) - 1


def place_automatically(
    servers_of: Mapping[str, Sequence[str]], keys: range, constructor_key: int
) -> Placement:
    """One space if it can hold all. Else servers stay in it, where gates reach them from below."""
    names = [name for name in servers_of if name != CONSTRUCTOR]
    shared = names
    if len(names) > len(keys):
        clients = Counter(server for servers in servers_of.values() for server in set(servers))
        clients[SCHEDULER] = len(names) + 1
        shared = [name for name in names if clients[name]]
        if len(shared) >= len(keys):
            # Those with most clients stay; the others' callers may have to go by the kernel.
            busiest = sorted(shared, key=lambda name: -clients[name])[: len(keys) // 2]
            shared = [name for name in shared if name in busiest]
    placement = Placement(keys, constructor_key)
    root = placement.add("root", None, shared)
    rest = [name for name in names if name not in placement.space_of]
    room = len(placement.free_keys(root))
    for first in range(0, len(rest), max(room, 1)):
        placement.add(f"split-{len(placement.spaces) - root}", root, rest[first : first + room])
    return placement


def place_as_listed(
    tables: list[Table], components: dict[str, Component], keys: range, constructor_key: int
) -> Placement:
    """Follows [[address_spaces]]. The result is whole only if no problem was reported."""
    placement = Placement(keys, constructor_key)
    spaces = _named_spaces(tables)
    parents = {name: _parent(table, spaces) for name, table in spaces.items()}
    homes = _homes(spaces, components)
    graph = {name: [parent] if parent else [] for name, parent in parents.items()}
    for cycle in break_cycles(graph):
        spaces[cycle[0]].complain("parent", f"parents form a cycle: {' -> '.join(cycle)}")
        parents[cycle[0]] = None
    order = list(graphlib.TopologicalSorter(graph).static_order())
    unscanned = {space for name, space in homes.items() if not components[name].is_scanned}
    roots = [name for name in spaces if not parents[name]]
    first_root = next((name for name in roots if name not in unscanned), _IMPLIED_ROOT)
    members: dict[str, list[str]] = {}
    for name, component in components.items():
        if name != CONSTRUCTOR and (component.is_scanned or name in homes):
            members.setdefault(homes.get(name, first_root), []).append(name)
    numbers: dict[str | None, int] = {}
    for name in order:
        parent = numbers.get(parents[name])
        inside = members.get(name, [])
        room = len(placement.free_keys(parent))
        if len(inside) > room:
            unlisted = [member for member in inside if member not in homes]
            spaces[name].complain(
                "components",
                f'the address space "{name}" has keys for {room} components, not {len(inside)}'
                + (f" (the spaces above it use {len(keys) - room})" if room < len(keys) else "")
                + (
                    f' (it also gets those listed nowhere, like "{unlisted[0]}")'
                    if unlisted
                    else ""
                ),
            )
        numbers[name] = placement.add(name, parent, inside[:room])
    if first_root not in spaces:
        left = members.get(first_root, [])
        if len(left) > len(keys):
            problem = f'no address space can take those listed nowhere, like "{left[-1]}"'
            tables[0].complain("components", problem)
        placement.add(first_root, None, left[: len(keys)])
    return placement


def place_unscanned(placement: Placement, components: dict[str, Component]) -> None:
    """Code that may change its own rights must share its page table with nobody."""
    parents = {space.parent for space in placement.spaces}
    for component in (each for each in components.values() if not each.is_scanned):
        if component.name not in placement.space_of:
            placement.add(component.name, None, [component.name])
        number = placement.space_of[component.name]
        space = placement.spaces[number]
        if len(space.keys) > 1:
            flaw = "holds other components"
        elif space.parent is not None:
            flaw = "has a parent"
        elif number in parents:
            flaw = "is a parent"
        else:
            continue
        cause = "as a Linux instance" if is_flat(component.recipe) else "with scan = false"
        component.table.complain(
            "scan",
            f'{cause}, "{component.entry}" needs an address space for itself alone, '
            f'but "{space.name}" {flaw}',
        )


def _named_spaces(tables: list[Table]) -> dict[str, Table]:
    spaces: dict[str, Table] = {}
    for table in tables:
        table.allow(["name", "components", "parent"])
        name = read_name(table)
        if name == CONSTRUCTOR:
            table.complain("name", "that name belongs to the constructor's own address space")
        elif name and spaces.setdefault(name, table) is not table:
            table.complain("name", f'the name "{name}" is taken, at {spaces[name].where()}')
    return spaces


def _parent(table: Table, spaces: dict[str, Table]) -> str | None:
    parent = table.get("parent", str)
    if parent is None or parent in spaces:
        return parent
    hint = near_miss(parent, spaces)
    table.complain("parent", f"there is no address space {quoted(parent)}{hint}", parent)
    return None


def _homes(spaces: dict[str, Table], components: dict[str, Component]) -> dict[str, str]:
    """The space that lists each component, by its own name or by that of all its replicas."""
    meant: dict[str, list[str]] = {}
    for component in components.values():
        for name in {component.name, component.entry}:
            meant.setdefault(name, []).append(component.name)
    homes: dict[str, str] = {}
    for space, table in spaces.items():
        listed = table.set_of("components", str)
        if not table.values.get("components"):
            table.complain("components", f'the address space "{space}" lists no components')
        for name in listed:
            if name == CONSTRUCTOR:
                table.complain("components", "the constructor has an address space of its own")
            elif name not in meant:
                hint = near_miss(name, meant)
                table.complain("components", f"there is no component {quoted(name)}{hint}", name)
            for member in meant.get(name, []):
                if homes.setdefault(member, space) != space:
                    problem = f'"{member}" is already in the address space "{homes[member]}"'
                    table.complain("components", problem, name)
                    break
    return homes
