"""Ordinary clients of a booted memcached."""

import socket

from pymemcache.client.base import Client


def udp_request(text):
    return bytes([0, 1, 0, 0, 0, 1, 0, 0]) + text


def assert_serves_stock_clients(system):
    """Over TCP and UDP, on a published port 11211."""
    system.wait_for(r"is up at 10\.0\.2\.15/24")
    system.wait_for("serving memcached")
    address = ("127.0.0.1", system.ports[11211])
    large = bytes(range(256)) * 2000  # more than either ring holds
    client = Client(address, timeout=30, default_noreply=False)
    assert client.set("key", "value") and client.set("large", large)
    assert client.get("large") == large
    client.close()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as peer:
        peer.settimeout(30)
        peer.sendto(udp_request(b"get key\r\n"), address)
        assert peer.recv(1500)[8:] == b"VALUE key 0 5\r\nvalue\r\nEND\r\n"
