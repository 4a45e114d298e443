"""A guest's raw link, joined to Linux's own TCP in a private network namespace, with mishaps."""

import ctypes
import fcntl
import os
import random
import select
import socket
import struct
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import pytest

PEER_IP = "10.0.2.2"

# From Linux's <sched.h>, <linux/if_tun.h>, <linux/if.h> and <linux/sockios.h>.
_CLONE_NEWNET = 0x40000000
_TUNSETIFF, _IFF_TAP, _IFF_NO_PI = 0x400454CA, 0x2, 0x1000
_SIOCSIFFLAGS, _SIOCSIFADDR, _IFF_UP = 0x8914, 0x8916, 0x1

_NAME = b"janus"
_IPV4, _IPV6 = b"\x08\x00", b"\x86\xdd"
_HOLD_SECONDS = 0.05  # the longest that a frame waits for another to overtake it
_MISHAPS = {"none": 88, "lost": 3, "overtaken": 5, "doubled": 2, "damaged": 2}


def _enter_namespace_with_tap():
    """For the calling thread alone."""
    if ctypes.CDLL(None, use_errno=True).unshare(_CLONE_NEWNET) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    tap = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tap, _TUNSETIFF, struct.pack("16sH22x", _NAME, _IFF_TAP | _IFF_NO_PI))
    address = struct.pack("16sH2x4s16x", _NAME, socket.AF_INET, socket.inet_aton(PEER_IP))
    with socket.socket(type=socket.SOCK_DGRAM) as control:
        fcntl.ioctl(control, _SIOCSIFADDR, address)
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", _NAME, _IFF_UP))
    return tap


def _relay(receive, send, mishaps, generator, tally, stop):
    held = []
    while not stop.is_set():
        if frame := receive():
            (mishap,) = generator.choices(list(mishaps), list(mishaps.values()))
            is_tcp_by_ipv6 = frame[12:14] == _IPV6 and frame[20] == socket.IPPROTO_TCP
            mishap = mishap if frame[12:14] == _IPV4 or is_tcp_by_ipv6 else "none"
            tally[mishap] += 1
            if mishap == "overtaken":
                held.append(frame)
                continue
            if mishap == "damaged":
                frame = frame[:-1] + bytes([frame[-1] ^ 1])
            held[:0] = [frame] * {"lost": 0, "doubled": 2}.get(mishap, 1)
        while held:
            send(held.pop(0))


@contextmanager
def lossy_link(frames, seed, mishaps=_MISHAPS):
    """Yields a function that runs another in the namespace, and the tallies of each direction."""

    def from_tap():
        return select.select([tap], [], [], _HOLD_SECONDS)[0] and os.read(tap, 1 << 16)

    def from_guest():
        with suppress(TimeoutError):
            return frames.receive(_HOLD_SECONDS)

    stop, tallies = threading.Event(), (Counter(), Counter())
    with ExitStack() as stack:
        inside = stack.enter_context(ThreadPoolExecutor(1))
        try:
            tap = inside.submit(_enter_namespace_with_tap).result()
        except OSError as error:
            pytest.skip(f"cannot make a tap device in a network namespace: {error}")
        stack.callback(os.close, tap)
        relays = stack.enter_context(ThreadPoolExecutor(2))
        stack.callback(stop.set)
        directions = [(from_tap, frames.send), (from_guest, lambda frame: os.write(tap, frame))]
        for i, (receive, send) in enumerate(directions):
            generator = random.Random(f"{seed} {i}")
            relays.submit(_relay, receive, send, mishaps, generator, tallies[i], stop)
        yield lambda function, *arguments: inside.submit(function, *arguments).result(), tallies
