"""Finds the server of each function that a linked program still imports."""

from collections.abc import Mapping
from dataclasses import dataclass

from composer.build.program import Program
from composer.plan.system import System
from composer.spec.entries import CONSTRUCTOR, IMPLIED_SERVERS, SCHEDULER, Component
from composer.spec.problems import Problems

MAX_TLS_BYTES = 4 << 20
NEVER_RUNS = "would never run: it has no main, no janus_init, and implements no interface"


@dataclass(frozen=True)
class Link:
    symbol: str  # INTERFACE_FUNCTION
    server: str
    is_held: bool


def resolve_links(system: System, programs: Mapping[str, Program]) -> dict[str, list[Link]]:
    """Also refuses the programs that cannot work as the spec has them."""
    problems = Problems()
    links: dict[str, list[Link]] = {}
    for name, program in programs.items():
        client = system.components[name]
        _check_program(system, client, program, problems)
        links[name] = []
        for symbol in program.imports:
            if isinstance(link := try_link(system, client, symbol), Link):
                links[name].append(link)
            else:
                problems.add(client.table.where("deps"), link)
    problems.raise_if_any()
    return links


def try_link(system: System, client: Component, symbol: str) -> Link | str:
    """The link, or why there is none."""
    interface = system.catalog.owners.get(symbol)
    servers = _servers(system, client, interface) if interface else []
    if len(servers) == 1:
        return Link(symbol, servers[0], _is_held(client, interface, servers[0]))
    return f'"{client.entry}" calls {symbol}, {_why_unlinked(system, client, interface, servers)}'


def _servers(system: System, client: Component, interface: str) -> list[str]:
    # The constructor calls the scheduler, and a call back would land on its live stack.
    if client.name == SCHEDULER:
        return []
    if interface in IMPLIED_SERVERS:
        allowed = {"device": "nic" in client.grants, "sched_admin": client.name == CONSTRUCTOR}
        server = IMPLIED_SERVERS[interface]
        is_served = interface in system.components[server].settings.implements
        return [server] if is_served and allowed.get(interface, True) else []
    servers = (
        dep.server
        for dep in client.deps
        if dep.interface in (None, interface)
        and interface in system.components[dep.server].settings.implements
    )
    return list(dict.fromkeys(servers))


def _is_held(client: Component, interface: str | None, server: str) -> bool:
    return interface in IMPLIED_SERVERS or any(
        dep.held and dep.server == server and dep.interface in (None, interface)
        for dep in client.deps
    )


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
    if interface == "device":
        return 'which needs grants = ["nic"]'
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


def _check_program(
    system: System, component: Component, program: Program, problems: Problems
) -> None:
    settings, layout = component.settings, system.layout
    implied = component.name in (CONSTRUCTOR, SCHEDULER)
    if not (implied or program.has_main or program.has_init or settings.implements):
        problems.add(component.table.where(), f'"{component.entry}" {NEVER_RUNS}')
    above_stack = layout["MAX_STACK_BYTES"] - layout["THREAD_AREA_BYTES"] - settings.stack
    room = min(above_stack, MAX_TLS_BYTES)
    if program.tls_bytes > room:
        problems.add(
            component.table.where("stack"),
            f'"{component.entry}" has {program.tls_bytes} bytes of thread-local data; '
            f"with this stack the limit is {room}",
        )
