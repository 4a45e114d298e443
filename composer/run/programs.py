"""The linked files that a running system's components were made from, for their symbols."""

import os
import resource
from collections.abc import Mapping
from pathlib import Path


class RunningPrograms:
    """They are held open, since a later build puts other files in their place."""

    def __init__(self, built: Mapping[str, Path]) -> None:
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        self._descriptors: list[int] = []
        held = {file: self._hold(file) for file in set(built.values())}
        self.first = {name: held[file] for name, file in built.items()}
        self.current = dict(self.first)
        self.arrivals: dict[int, Path] = {}  # by the number that the console gives them

    def add(self, number: int, file: Path) -> None:
        self.arrivals[number] = self._hold(file)

    def assign(self, name: str, number: int) -> None:
        self.current[name] = self.arrivals[number]

    def close(self) -> None:
        while self._descriptors:
            os.close(self._descriptors.pop())

    def _hold(self, file: Path) -> Path:
        self._descriptors.append(os.open(file, os.O_RDONLY))
        return Path(f"/proc/{os.getpid()}/fd/{self._descriptors[-1]}")
