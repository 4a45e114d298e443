"""The host's side of lib/relay/room.h. Nothing that is read there is believed."""

import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from composer.debug.kernel import Kernel
from composer.debug.ram import PAGE_BYTES
from composer.debug.structures import Declarations
from composer.errors import JanusError

_COUNTS = 1 << 32
_WORD_BYTES = 4


def declare_room(program: Path) -> Declarations:
    return Declarations(program, ["lib/relay/room.h"])


class Room:
    def __init__(
        self, kernel: Kernel, id: int, declared: Declarations, wake: Callable[[], object]
    ) -> None:
        """The instance must be loaded, and must not have run a program yet."""
        self.layout = declared.layout
        self.wake = wake
        self._ram = kernel.ram
        self._news = threading.Condition()
        self._fence = threading.Lock()
        owner, size = kernel.component(id), self.layout.sizes["relay_room"]
        start = (owner["key"] << kernel.layout["KEY_SHIFT"]) + declared.variable("relay_room", size)
        self._skew = start % PAGE_BYTES
        pages = range(start - self._skew, start + size, PAGE_BYTES)
        table = owner["page_table"]
        self._pages = [self._ram.translate(table, page, is_for_write=True) for page in pages]

    def place(self, field: str) -> int:
        return self.layout.fields["relay_room"][field][0]

    def read(self, place: int, size: int) -> bytes:
        return b"".join(self._ram.read(at, size) for at, _, size in self._pieces(place, size))

    def write(self, place: int, content: bytes) -> None:
        for at, done, size in self._pieces(place, len(content)):
            self._ram.write(at, content[done : done + size])

    def word(self, place: int) -> int:
        return int.from_bytes(self.read(place, _WORD_BYTES), "little")

    def set_word(self, place: int, value: int) -> None:
        self.write(place, (value % _COUNTS).to_bytes(_WORD_BYTES, "little"))
        with self._fence:  # or a later read could overtake the write, and both sides would wait
            pass

    def hear_bell(self) -> None:
        self.set_word(self.place("has_rung"), False)
        with self._news:
            self._news.notify_all()

    def wait_for(self, condition: Callable[[], object]) -> None:
        with self._news:
            self._news.wait_for(condition)

    def _pieces(self, place: int, size: int) -> Iterator[tuple[int, int, int]]:
        """A page each: physical address, offset and size."""
        done = 0
        while done < size:
            page, within = divmod(self._skew + place + done, PAGE_BYTES)
            piece = min(size - done, PAGE_BYTES - within)
            yield self._pages[page] + within, done, piece
            done += piece


class Ring:
    """We either give or take, and keep our own count."""

    def __init__(self, room: Room, stream: str) -> None:
        self._room = room
        self._size = room.layout["RELAY_RING_BYTES"]
        start = room.place("rings") + room.layout[stream] * room.layout.sizes["relay_ring"]
        self._at = {name: start + at for name, (at, _) in room.layout.fields["relay_ring"].items()}
        self._count = 0

    def has(self, flag: str) -> bool:
        return self._room.word(self._at[flag]) != 0

    def mark(self, flag: str) -> None:
        self._room.set_word(self._at[flag], True)
        self._room.wake()

    def room(self) -> int:
        return self._size - self._checked(self._count - self._room.word(self._at["taken"]))

    def give(self, data: bytes) -> None:
        """No more than there is room for."""
        start = self._count % self._size
        self._room.write(self._at["bytes"] + start, data[: self._size - start])
        self._room.write(self._at["bytes"], data[self._size - start :])
        self._count += len(data)
        self._room.set_word(self._at["given"], self._count)
        self._room.wake()

    def waiting(self) -> int:
        return self._checked(self._room.word(self._at["given"]) - self._count)

    def is_empty(self) -> bool:
        """For any thread."""
        return self._room.word(self._at["given"]) == self._room.word(self._at["taken"])

    def peek(self) -> bytes:
        start = self._count % self._size
        return self._room.read(self._at["bytes"] + start, min(self.waiting(), self._size - start))

    def take(self, size: int) -> None:
        self._count += size
        self._room.set_word(self._at["taken"], self._count)
        if self.waiting() + size >= self._size:
            self._room.wake()

    def _checked(self, difference: int) -> int:
        if difference % _COUNTS > self._size:
            raise JanusError("a program has overwritten the instance's standard streams")
        return difference % _COUNTS
