"""Gives orders to the obedient tenants of faults.toml."""

import socket

SPEC = "tests/components/memcached/systems/faults.toml"
FRAGILE_PORT = 11212
ORDER_PORTS = {"fragile": 7001, "operator": 7002}


def order(system, tenant, text, outcome):
    """Returns what the console showed from the order on, until the outcome."""
    before = system.console
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(f"order {text}".encode(), ("127.0.0.1", system.ports[ORDER_PORTS[tenant]]))
    system.wait_for(outcome, count=before.count(outcome) + 1)
    return system.console[len(before) :]


def crash(system, access="read 0"):
    return order(system, "fragile", access, "serving memcached")


def operate(system, text):
    order(system, "operator", text, f"{text}: done")
