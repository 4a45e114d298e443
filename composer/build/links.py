"""Finds the server of each function that a linked program still imports."""

from collections.abc import Mapping

from composer.build.program import Program
from composer.plan.calls import Link, link_to, servers_of
from composer.plan.system import System
from composer.spec.entries import (
    CONSTRUCTOR,
    GRANT_FOR_INTERFACE,
    IMPLIED_SERVERS,
    SCHEDULER,
    Component,
)
from composer.spec.problems import Problems

MAX_TLS_BYTES = 4 << 20
NEVER_RUNS = "would never run: it has no main, no janus_init, and implements no interface"


def resolve_links(system: System, programs: Mapping[str, Program]) -> dict[str, list[Link]]:
    """Also refuses the programs that cannot work as the spec has them."""
    problems = Problems()
    links: dict[str, list[Link]] = {}
    by_entry: dict[str, list[Link]] = {}
    for name, program in programs.items():
        client = system.components[name]
        if client.entry in by_entry:
            links[name] = by_entry[client.entry]
            continue
        _check_program(system, client, program, problems)
        links[name] = by_entry[client.entry] = []
        for symbol in program.imports:
            if isinstance(link := try_link(system, client, symbol), Link):
                links[name].append(link)
            elif not _may_stay_unbound(system, client, symbol):
                problems.add(client.table.where("deps"), link)
    problems.raise_if_any()
    return links


def try_link(system: System, client: Component, symbol: str) -> Link | str:
    """The link, or why there is none."""
    interface = system.catalog.owners.get(symbol)
    servers = servers_of(system, client, interface) if interface else []
    if interface and len(servers) == 1:
        return link_to(client, servers[0], interface, symbol)
    return f'"{client.entry}" calls {symbol}, {_why_unlinked(system, client, interface, servers)}'


def _may_stay_unbound(system: System, client: Component, symbol: str) -> bool:
    """Without a NIC manager, sockets have their loopback. constructor/programs/binding.c agrees."""
    interface = system.catalog.owners.get(symbol)
    return interface == "nic_sockets" and not servers_of(system, client, interface)


def _why_unlinked(
    system: System, client: Component, interface: str | None, servers: list[str]
) -> str:
    if interface is None:
        return "which no interface declares"
    if client.name == SCHEDULER:
        return "but a scheduler can call no other component"
    if servers:
        return (
            f'which both "{servers[0]}" and "{servers[1]}" serve: drop one from its deps, or '
            f'narrow it to another interface with {{srv = "{servers[1]}", interface = "..."}}'
        )
    if (grant := GRANT_FOR_INTERFACE.get(interface)) and grant not in client.grants:
        return f'which needs grants = ["{grant}"]'
    if interface == "sched_admin":
        return "which only the constructor may call"
    if interface in IMPLIED_SERVERS:
        return "which this system's scheduler does not implement"
    for server in system.components.values():
        if interface in server.settings.implements and server.entry != client.entry:
            return f'but none of its deps serves "{interface}": add "{server.name}" to its deps'
    if interface in client.settings.implements:
        return "which it serves itself: call its serve_ function directly"
    return f'but no component implements "{interface}": add one, and name it in these deps'


def tls_room(system: System, component: Component) -> int:
    area = system.layout["MAX_STACK_BYTES"] - system.layout["THREAD_AREA_BYTES"]
    return min(area - component.settings.stack, MAX_TLS_BYTES)


def tls_limit(system: System, component: Component, first_bytes: int = 0) -> int:
    """A server's is what fits the pages that its first program needs in each caller's stack."""
    room, layout = tls_room(system, component), system.layout
    if not component.settings.implements:
        return room
    spare = -(first_bytes + layout["THREAD_AREA_BYTES"]) % layout["PAGE_BYTES"]
    return min(room, first_bytes + spare)


def _check_program(
    system: System, component: Component, program: Program, problems: Problems
) -> None:
    settings = component.settings
    implied = component.name in (CONSTRUCTOR, SCHEDULER)
    if not (implied or program.has_main or program.has_init or settings.implements):
        problems.add(component.table.where(), f'"{component.entry}" {NEVER_RUNS}')
    if program.tls_bytes > (room := tls_room(system, component)):
        problems.add(
            component.table.where("stack"),
            f'"{component.entry}" has {program.tls_bytes} bytes of thread-local data; '
            f"with this stack the limit is {room}",
        )
