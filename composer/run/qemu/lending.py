"""Publishes more ports than QEMU can hold, by lending it those that are in use.

QEMU polls all of its sockets at every turn, and one process may not be allowed to open so many. So
other processes hold them. When a client reaches one, QEMU is told to forward that port, and
preload/sockets.c gives it that socket in place of a new one. No data passes through here.

A loan can end at any moment. Connections outlast their listener's, a datagram that QEMU has not
read stays in the socket, and preload/replies.c sends a reply without it.
"""

import fcntl
import json
import resource
import select
import socket
import struct
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace

from composer.errors import JanusError
from composer.run import qemu
from composer.run.qemu import port_holder
from composer.run.qemu.monitor import MONITOR_ERRORS, Monitor
from composer.run.qemu.network import GUEST_ADDRESS, LOOPBACK, SPARE_DESCRIPTORS
from composer.spec.forwards import Forward

_KEPT_SOCKETS = 128  # QEMU may keep so many, however long they are idle
_IDLE_SECONDS = 3
_POLL_SECONDS = 0.25
_SIOCGSTAMP = 0x8906
_TIME = struct.Struct("ll")


class _Holder:
    def __init__(self, stack: ExitStack, ports: Sequence[int]) -> None:
        self.events = stack.enter_context(select.epoll())
        self._link, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            descriptors = theirs.fileno(), self.events.fileno()
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", port_holder.__name__],
                stdin=subprocess.PIPE,
                pass_fds=descriptors,
                start_new_session=True,
            )
        # It ends when the link closes, so also if we are killed.
        stack.enter_context(process)
        stack.enter_context(self._link)
        assert process.stdin
        with process.stdin:
            process.stdin.write(json.dumps([*descriptors, ports]).encode())
        if (answer := self._link.recv(256)) != b".":
            raise JanusError(answer.decode() or "a process that holds published ports has failed")

    def fetch(self, descriptor: int) -> socket.socket:
        self._link.send(port_holder.REQUEST.pack(True, descriptor))
        return socket.socket(fileno=socket.recv_fds(self._link, 1, 1)[1][0])

    def watch(self, descriptor: int) -> None:
        self._link.send(port_holder.REQUEST.pack(False, descriptor))


@dataclass
class _Loan:
    holder: _Holder
    descriptor: int  # in the holder
    copy: socket.socket
    used_at: float

    @property
    def rule(self) -> str:
        protocol = "tcp" if self.copy.type == socket.SOCK_STREAM else "udp"
        return f"{protocol}:{LOOPBACK}:{self.copy.getsockname()[1]}"

    def is_idle(self) -> bool:
        with suppress(OSError):  # it has had no datagram since this was first asked
            last = _TIME.unpack(fcntl.ioctl(self.copy, _SIOCGSTAMP, bytes(_TIME.size)))
            self.used_at = max(self.used_at, last[0] + last[1] / 1e6)
        return abs(time.time() - self.used_at) > _IDLE_SECONDS


def _command(monitor: Monitor, line: str) -> str:
    return str(monitor.ask("human-monitor-command", {"command-line": line}))


class _Lender:
    def __init__(self, stack: ExitStack, forwards: Sequence[Forward]) -> None:
        descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[0] - SPARE_DESCRIPTORS
        # The other half of QEMU's are for connections.
        self._most_loans = ports_of_each = descriptors // 2
        self._guest_ports = dict(forwards)
        ports = list(self._guest_ports)
        self._holders = [
            _Holder(stack, ports[first : first + ports_of_each])
            for first in range(0, len(ports), ports_of_each)
        ]
        self._loans: deque[_Loan] = deque()
        stack.callback(self._close_copies)
        self._handover, self.qemus_end = map(
            stack.enter_context, socket.socketpair(type=socket.SOCK_SEQPACKET)
        )

    def serve(self, link: socket.socket, stop: socket.socket) -> None:
        with suppress(*MONITOR_ERRORS), closing(Monitor()) as monitor:
            monitor.connect(link)
            while True:
                with select.epoll() as waking:
                    waking.register(stop, select.EPOLLIN)
                    for holder in self._holders if len(self._loans) < self._most_loans else ():
                        waking.register(holder.events, select.EPOLLIN)
                    seconds = _POLL_SECONDS if len(self._loans) > _KEPT_SOCKETS else None
                    if stop.fileno() in dict(waking.poll(seconds)):
                        return
                self._take_back(monitor)
                for holder in self._holders:
                    self._lend(monitor, holder)

    def _lend(self, monitor: Monitor, holder: _Holder) -> None:
        room = min(self._most_loans - len(self._loans), _KEPT_SOCKETS)
        for descriptor, _ in holder.events.poll(0, room) if room else ():
            loan = _Loan(holder, descriptor, holder.fetch(descriptor), time.time())
            self._loans.append(loan)
            loan.is_idle()  # from now on Linux notes when a datagram comes
            socket.send_fds(self._handover, [b"."], [loan.copy.fileno()])
            guest_port = self._guest_ports[loan.copy.getsockname()[1]]
            if _command(monitor, f"hostfwd_add net {loan.rule}-{GUEST_ADDRESS}:{guest_port}"):
                # QEMU is out of open files. The client waits in the socket's queue meanwhile.
                with suppress(BlockingIOError):
                    self.qemus_end.recv(1, socket.MSG_DONTWAIT)
                self._end(self._loans.pop())
                time.sleep(_POLL_SECONDS)

    def _take_back(self, monitor: Monitor) -> None:
        for _ in range(len(self._loans) - _KEPT_SOCKETS):
            if abs(time.time() - self._loans[0].used_at) <= _IDLE_SECONDS:
                break
            if self._loans[0].is_idle():
                _command(monitor, f"hostfwd_remove net {self._loans[0].rule}")
                self._end(self._loans.popleft())
            else:
                self._loans.rotate(-1)

    @staticmethod
    def _end(loan: _Loan) -> None:
        loan.holder.watch(loan.descriptor)
        loan.copy.close()

    def _close_copies(self) -> None:
        for loan in self._loans:
            loan.copy.close()


@contextmanager
def lending(machine: qemu.Machine, forwards: Sequence[Forward]) -> Iterator[qemu.Machine]:
    """Yields the machine to start. Its user network then forwards those ports."""
    with ExitStack() as stack:
        lender = _Lender(stack, forwards)
        link, their_link = map(stack.enter_context, socket.socketpair())
        stop, stopper = map(stack.enter_context, socket.socketpair())
        thread = threading.Thread(target=lender.serve, args=(link, stop))
        thread.start()
        stack.callback(thread.join)
        stack.callback(their_link.close)
        stack.callback(stopper.close)
        arguments = (
            *("-chardev", f"socket,id=lender,fd={their_link.fileno()}"),
            *("-mon", "chardev=lender,mode=control"),
        )
        machine = machine.extended(arguments, their_link.fileno())
        yield replace(machine, lent_sockets=lender.qemus_end.fileno())
