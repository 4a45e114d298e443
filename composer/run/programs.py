"""The linked files that a running system's components were made from, for their symbols."""

import os
import resource
import shutil
import tempfile
from collections import deque
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from composer.errors import JanusError

# The console may lag, and still have a backtrace of a program that has been replaced.
_REMEMBERED_UPDATES = 4


class RunningPrograms:
    """A later build puts other files in their place, so they are held open or copied.

    A path never comes to mean another program, since readers remember what they found there.
    """

    def __init__(self, built: Mapping[str, Path]) -> None:
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        self._stack = ExitStack()
        held = {file: self._hold(file) for file in set(built.values())}
        self.first = {name: held[file] for name, file in built.items()}
        self.current = dict(self.first)
        self.arrivals: dict[int, Path] = {}  # by the number that the console gives them
        self._lately_used: deque[set[Path]] = deque(maxlen=_REMEMBERED_UPDATES)

    def add(self, number: int, file: Path) -> None:
        try:
            self.arrivals[number] = shutil.copyfile(file, self._folder / f"{number}.elf")
        except OSError as error:
            raise JanusError(f"cannot keep the new program's symbols: {error}") from error
        self._lately_used.append({self.arrivals[number], *self.current.values()})
        needed = set[Path]().union(*self._lately_used)
        for old in [each for each, copy in self.arrivals.items() if copy not in needed]:
            self.arrivals.pop(old).unlink(missing_ok=True)

    def assign(self, name: str, number: int) -> None:
        self.current[name] = self.arrivals[number]

    def close(self) -> None:
        self._stack.close()

    @cached_property
    def _folder(self) -> Path:
        return Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="janus-run-")))

    def _hold(self, file: Path) -> Path:
        descriptor = os.open(file, os.O_RDONLY)
        self._stack.callback(os.close, descriptor)
        return Path(f"/proc/{os.getpid()}/fd/{descriptor}")
