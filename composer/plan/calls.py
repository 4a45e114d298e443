"""What a component may call, whichever program it runs, and who serves each function."""

from dataclasses import dataclass

from composer.plan.system import System
from composer.spec.entries import (
    CONSTRUCTOR,
    GRANT_FOR_INTERFACE,
    IMPLIED_SERVERS,
    SCHEDULER,
    Component,
)


@dataclass(frozen=True)
class Link:
    symbol: str  # INTERFACE_FUNCTION
    server: str
    is_held: bool


def permitted_links(system: System, client: Component) -> dict[str, list[Link]]:
    """By server. An interface that two of its deps serve is left out."""
    names = [CONSTRUCTOR, SCHEDULER, *(dep.server for dep in client.deps)]
    return {
        server: [
            link_to(client, server, name, symbol)
            for name in system.components[server].settings.implements
            if servers_of(system, client, name) == [server]
            for symbol in system.catalog.interfaces[name].signatures
        ]
        for server in (() if client.name == SCHEDULER else names)
    }


def servers_of(system: System, client: Component, interface: str) -> list[str]:
    # The constructor calls the scheduler, and a call back would land on its live stack.
    if client.name == SCHEDULER:
        return []
    if interface in GRANT_FOR_INTERFACE and GRANT_FOR_INTERFACE[interface] not in client.grants:
        return []
    if interface in IMPLIED_SERVERS:
        is_allowed = interface != "sched_admin" or client.name == CONSTRUCTOR
        server = IMPLIED_SERVERS[interface]
        is_served = interface in system.components[server].settings.implements
        return [server] if is_served and is_allowed else []
    servers = (
        dep.server
        for dep in client.deps
        if dep.interface in (None, interface)
        and interface in system.components[dep.server].settings.implements
    )
    return list(dict.fromkeys(servers))


def link_to(client: Component, server: str, interface: str, symbol: str) -> Link:
    is_held = interface in IMPLIED_SERVERS or any(
        dep.held and dep.server == server and dep.interface in (None, interface)
        for dep in client.deps
    )
    return Link(symbol, server, is_held)


def served_functions(system: System, server: Component) -> dict[str, int]:
    """The signature of each function that it implements, by INTERFACE_FUNCTION."""
    interfaces = (system.catalog.interfaces[name] for name in server.settings.implements)
    return {symbol: code for each in interfaces for symbol, code in each.signatures.items()}
