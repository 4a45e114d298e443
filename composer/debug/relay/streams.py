"""Moves each stream's bytes between a descriptor of ours and its ring, on a thread of its own.

The descriptors are shared with other processes, so they must stay blocking.
"""

import os
import select
import stat
from collections.abc import Callable
from contextlib import suppress

from composer.debug.relay.room import Ring, Room
from composer.errors import JanusError

_NAMES = ("standard input", "standard output", "standard error")


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:
            select.select([], [descriptor], [])


def is_same_file(first: int, second: int) -> bool:
    return os.path.samestat(os.fstat(first), os.fstat(second))


def is_pipe(descriptor: int) -> bool:
    return stat.S_ISFIFO(os.fstat(descriptor).st_mode)


def pass_in(
    room: Room, ring: Ring, descriptor: int, take_over: Callable[[], bytes] | None = None
) -> None:
    """Reads nothing until a program asks. `take_over` is for a terminal."""
    room.wait_for(lambda: ring.has("is_wanted"))
    try:
        ahead = take_over() if take_over else b""
        while True:
            room.wait_for(lambda: ring.room() or ring.has("has_no_taker"))
            if ring.has("has_no_taker"):
                return
            if ahead:
                size = ring.room()
                ring.give(ahead[:size])
                ahead = ahead[size:]
                continue
            select.select([descriptor], [], [])
            with suppress(BlockingIOError):
                if not (data := os.read(descriptor, ring.room())):
                    break
                ring.give(data)
    except OSError as error:
        # A terminal may have hung up, or be open only for writing.
        if not take_over:
            raise JanusError(f"cannot read {_NAMES[descriptor]}: {error.strerror}") from error
    ring.mark("has_no_giver")


def pass_out(
    room: Room, ring: Ring, descriptor: int, convert: Callable[[bytes], bytes] = bytes
) -> bool:
    """Until the instance has ended, or else has closed the stream, which it returns."""
    ended = room.place("has_ended")
    while True:
        room.wait_for(lambda: ring.waiting() or ring.has("has_no_giver") or room.word(ended))
        is_closed = ring.has("has_no_giver")
        if not (data := ring.peek()):
            return is_closed
        try:
            write_all(descriptor, convert(data))
        except (BrokenPipeError, ConnectionResetError):
            ring.mark("has_no_taker")
            return False
        except OSError as error:
            raise JanusError(f"cannot write {_NAMES[descriptor]}: {error.strerror}") from error
        ring.take(len(data))
