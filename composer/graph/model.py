"""A system as it is shown: replicas, and spaces that hold the same replicas, appear once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from composer.graph.paths import why_call_by_kernel, why_rendezvous_by_kernel
from composer.plan.system import System
from composer.spec.entries import CONSTRUCTOR, IMPLIED_SERVERS, SCHEDULER, Component

RENDEZVOUS = "rendezvous"
FOOTNOTE = "Without protection keys, or with --no-mpk, every call goes by the kernel."


@dataclass(eq=False)
class Row:
    """One entry's components in one box."""

    names: list[str] = field(default_factory=list)
    keys: set[int] = field(default_factory=set)

    def key_label(self) -> str:
        low, high = min(self.keys), max(self.keys)
        return f"key {low}" if low == high else f"keys {low}-{high}"


@dataclass(eq=False)
class Box:
    """An address space, or several alike."""

    parent: "Box | None"
    names: list[str] = field(default_factory=list)
    rows: dict[str, Row] = field(default_factory=dict)
    children: list["Box"] = field(default_factory=list)

    def title(self) -> str:
        spaces = f"{'space' if len(self.names) == 1 else 'spaces'} {label(self.names)}"
        return f"{spaces}, split from {self.parent.names[0]}" if self.parent else spaces


@dataclass(frozen=True)
class Call:
    clients: list[str]
    server: str
    interfaces: tuple[str, ...]  # none for the calls that every component makes
    why_kernel: str | None  # None: by gate
    source: Row
    target: Row


@dataclass(frozen=True)
class Picture:
    boxes: list[Box]  # those without a parent
    calls: list[Call]
    notes: list[str]


def label(names: Sequence[str]) -> str:
    if len(names) <= 2:
        return ", ".join(names)
    return f"{names[0]} ... {names[-1]} ({len(names):,})"


def make_picture(system: System) -> Picture:
    boxes, rows = _boxes(system)
    grouped: dict[tuple[Row, str, tuple[str, ...], str | None], list[str]] = {}
    for name, client in system.components.items():
        for call in _calls(system, client):
            grouped.setdefault((rows[name], *call), []).append(name)
    calls = [
        Call(clients, server, interfaces, why, source, rows[server])
        for (source, server, interfaces, why), clients in grouped.items()
    ]
    return Picture(boxes, calls, [*_crowded(system), FOOTNOTE])


def _boxes(system: System) -> tuple[list[Box], dict[str, Row]]:
    placement = system.placement
    members: list[list[Component]] = [[] for _ in placement.spaces]
    for name, number in placement.space_of.items():
        members[number].append(system.components[name])
    parents = {space.parent for space in placement.spaces}
    roots: list[Box] = []
    alike: dict[object, Box] = {}
    boxes: list[Box] = []
    rows = {}
    for number, space in enumerate(placement.spaces):
        parent = None if space.parent is None else boxes[space.parent]
        entries = frozenset(each.entry for each in members[number])
        kind = number if number in parents else (parent, entries)
        if kind not in alike:
            alike[kind] = Box(parent)
            (parent.children if parent else roots).append(alike[kind])
        boxes.append(box := alike[kind])
        box.names.append(space.name)
        for each in members[number]:
            row = rows[each.name] = box.rows.setdefault(each.entry, Row())
            row.names.append(each.name)
            row.keys.add(placement.key_of[each.name])
    return roots, rows


def _calls(system: System, client: Component) -> Iterator[tuple[str, tuple[str, ...], str | None]]:
    servers = _interfaces(system, client)
    if client.name != SCHEDULER:
        servers |= {name: () for name in (SCHEDULER, CONSTRUCTOR) if name != client.name}
    for server, interfaces in servers.items():
        yield server, interfaces, why_call_by_kernel(system, client.name, server)
    for partner in dict.fromkeys(client.scheduling.ipc):
        yield partner, (RENDEZVOUS,), why_rendezvous_by_kernel(system, client.name, partner)


def _interfaces(system: System, client: Component) -> dict[str, tuple[str, ...]]:
    servers: dict[str, tuple[str, ...]] = {}
    for dep in client.deps:
        offered = system.components[dep.server].settings.implements
        taken = (dep.interface,) if dep.interface else offered
        servers[dep.server] = tuple(sorted({*servers.get(dep.server, ()), *taken}))
    return servers


def _crowded(system: System) -> Iterator[str]:
    """See links_use_gate in constructor/build/links.c. Only linking shows a program's imports."""
    room = system.layout["GATE_SLOTS"] - system.layout["SLOT_FIRST_IMPORT"]
    for client in {each.entry: each for each in system.components.values()}.values():
        names = set(IMPLIED_SERVERS).union(*_interfaces(system, client).values())
        if sum(len(system.catalog.interfaces[name].functions) for name in names) > room:
            yield (
                f"If {client.entry} uses more than {room} functions, those last in the alphabet go "
                "by the kernel, because its gate table is full."
            )
