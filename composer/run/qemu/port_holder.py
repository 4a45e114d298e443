"""A process that holds some published ports' sockets for lending.py, and does as it asks."""

import json
import select
import socket
import struct
import sys

from composer.run.qemu.network import LOOPBACK

REQUEST = struct.Struct("?i")  # whether to send the socket or to watch it again, and its descriptor

_ONE_EVENT = select.EPOLLIN | select.EPOLLONESHOT
# As in preload/sockets.c.
_BACKLOG = 2**31 - 1
_DATAGRAM_QUEUE_BYTES = 4 << 20


def _hold(link: socket.socket, events: select.epoll, ports: list[int]) -> None:
    held = []
    for port in ports:
        stream, datagrams = socket.socket(), socket.socket(type=socket.SOCK_DGRAM)
        datagrams.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _DATAGRAM_QUEUE_BYTES)
        stream.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            stream.bind((LOOPBACK, port))
            stream.listen(_BACKLOG)
            datagrams.bind((LOOPBACK, port))
        except OSError as error:
            link.send(f"port {port} on {LOOPBACK} cannot be used ({error.strerror})".encode())
            return
        held += [stream, datagrams]
    for each in held:
        events.register(each, _ONE_EVENT)
    link.send(b".")
    while request := link.recv(REQUEST.size):
        is_wanted, descriptor = REQUEST.unpack(request)
        if is_wanted:
            socket.send_fds(link, [b"."], [descriptor])
        else:
            events.modify(descriptor, _ONE_EVENT)


if __name__ == "__main__":
    _link, _events, _ports = json.load(sys.stdin)
    _hold(socket.socket(fileno=_link), select.epoll.fromfd(_events), _ports)
