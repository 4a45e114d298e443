"""Reads a guest's console in the background, so that a benchmark can wait for a line of it."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from composer import qemu
from composer.errors import JanusError

PATIENCE_SECONDS = 300
_EXCERPT_CHARACTERS = 2000


class Console:
    def __init__(self, title: str, guest: qemu.Guest) -> None:
        self._title = title
        self._guest = guest
        self._output = bytearray()
        self._ended = False
        self._changed = threading.Condition()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def text(self) -> str:
        with self._changed:
            return self._output.decode(errors="replace").replace("\r", "")

    def wait_for(self, pattern: str, times: int = 1) -> None:
        def is_printed() -> bool:
            return len(re.findall(pattern, self.text)) >= times

        with self._changed:
            self._changed.wait_for(lambda: self._ended or is_printed(), PATIENCE_SECONDS)
        if not is_printed():
            raise self.failure(f"it did not print {pattern!r}")

    def wait_for_success(self) -> None:
        self._reader.join(PATIENCE_SECONDS)
        if self._reader.is_alive():
            raise self.failure(f"it did not end in {PATIENCE_SECONDS} s")
        if status := self._guest.wait():
            raise self.failure(f"it ended with status {status}")

    def failure(self, cause: str) -> JanusError:
        excerpt = self.text[-_EXCERPT_CHARACTERS:].rstrip()
        return JanusError(f"{self._title}: {cause}. Its console ends:\n{excerpt}")

    def close(self) -> None:
        self._guest.stop()
        self._reader.join()

    def _read(self) -> None:
        while not self._ended:
            data = self._guest.console.read(1 << 16)
            with self._changed:
                self._output += data
                self._ended = not data
                self._changed.notify_all()


@contextmanager
def booted(title: str, machine: qemu.Machine) -> Iterator[Console]:
    with qemu.start(machine) as guest:
        console = Console(title, guest)
        try:
            yield console
        finally:
            console.close()
