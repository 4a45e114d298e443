"""A benchmark's guest. When it fails, the error shows the end of its console."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager

from composer.errors import JanusError
from composer.run import qemu
from composer.run.console_reader import ConsoleReader

PATIENCE_SECONDS = 300
_EXCERPT_CHARACTERS = 2000


class Console(ConsoleReader):
    def __init__(self, title: str, guest: qemu.Guest) -> None:
        super().__init__(guest, lambda data: data.replace(b"\r", b""))
        self._title = title

    def wait_for(self, pattern: str, times: int = 1, seconds: float = PATIENCE_SECONDS) -> None:
        def is_printed() -> bool:
            return len(re.findall(pattern, self.text)) >= times

        self.wait_until(is_printed, seconds)
        if not is_printed():
            raise self.failure(f"it did not print {pattern!r}")

    def wait_for_success(self) -> None:
        if not self.ends_within(PATIENCE_SECONDS):
            raise self.failure(f"it did not end in {PATIENCE_SECONDS} s")
        if status := self._guest.wait():
            raise self.failure(f"it ended with status {status}")

    def failure(self, cause: str) -> JanusError:
        excerpt = self.text[-_EXCERPT_CHARACTERS:].rstrip()
        return JanusError(f"{self._title}: {cause}. Its console ends:\n{excerpt}")


@contextmanager
def booted(title: str, machine: qemu.Machine) -> Iterator[Console]:
    with qemu.start(machine) as guest, closing(Console(title, guest)) as console:
        yield console
