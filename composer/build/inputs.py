"""Finds the changes that ninja does not see, and deletes the outputs that they outdate.

Ninja knows one list of files for each step, and asks only whether one is newer than the output.
So it misses the assembler's and the linker's inputs, a file that is replaced by an older one, and a
new file that a search would now find first. Beside each output, a record says how all those stood.

Names are as the steps know them: absolute, or counted from the cache.
"""

import json
import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from composer.files import write_atomically

LINKS = "links/"  # in the cache, to folders whose names ninja cannot read

_ABSENT = "absent"
_CHANGED_DURING_BUILD = "changed"
_MAKE_WORD = re.compile(r"(?:\\[ #]|\S)+")
_QUOTED_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*"([^"\n\0]+)"')
_MACRO_INCLUDE = re.compile(rb"#[ \t]*include[ \t]+\w")
_HAS_INCLUDE = re.compile(rb'__has_include(?:_next)?\s*\(\s*["<]([^">\n\0]+)')


@dataclass(frozen=True)
class Watch:
    """Outputs that stand or fall together."""

    outputs: Sequence[str]
    search: Sequence[str]  # the folders in which their steps look for files
    named: Sequence[str] = ()  # files that they read, and that no tool lists
    only_new_files: bool = False  # for third-party code, which ninja rebuilds file by file


@contextmanager
def watching(folder: Path, watches: Sequence[Watch]) -> Iterator[None]:
    """Around a run of ninja in that cache."""
    started = time.time_ns()
    before = _Files(folder)
    for watch in watches:
        before.record(watch, started)
        before.discard_if_outdated(watch)
    try:
        yield
    finally:
        after = _Files(folder)
        for watch in watches:
            after.record(watch, started)


def linker_inputs(program: Path) -> list[str]:
    """Those from outside the cache."""
    return list(filter(_is_outside, all_linker_inputs(program)))


def all_linker_inputs(program: Path) -> list[str]:
    """The linker writes one name on each line, as it is."""
    rule = os.fsdecode(Path(f"{program}.ld.d").read_bytes()).partition("\n\n")[0]
    names = (line.removeprefix("  ").removesuffix(" \\") for line in rule.split("\n")[1:])
    return list(dict.fromkeys(names))


def _is_outside(name: str) -> bool:
    return name.startswith(("/", LINKS))


class _Files:
    """Looks at each file once."""

    def __init__(self, folder: Path) -> None:
        self._folder = str(folder)
        self._status = cache(self._read_status)
        self._sought_by = cache(self._read_sought)

    def discard_if_outdated(self, watch: Watch) -> None:
        record = self._path(f"{watch.outputs[0]}.inputs")
        with suppress(FileNotFoundError, ValueError):
            stamps = json.loads(record.read_bytes())
            if all(self._stamp(name) == stamp for name, stamp in stamps.items()):
                return
        for output in watch.outputs:
            self._path(output).unlink(missing_ok=True)
        record.unlink(missing_ok=True)

    def record(self, watch: Watch, started: int) -> None:
        """Only if an output is newer than the record."""
        times = [status.st_mtime_ns for status in map(self._status, watch.outputs) if status]
        record = self._status(f"{watch.outputs[0]}.inputs")
        if not times or (record and record.st_mtime_ns >= max(times)):
            return
        read = {name for output in watch.outputs for name in self._read_by(output)}
        read.update(watch.named)
        stamps = dict.fromkeys(self._missed(read, watch.search), _ABSENT)
        if not watch.only_new_files:
            for name in filter(_is_outside, [*read, *self._probed(read, watch)]):
                status = self._status(name)
                is_late = status and status.st_ctime_ns > min(started, *times)
                stamps[name] = _CHANGED_DURING_BUILD if is_late else self._stamp(name)
        write_atomically(self._path(f"{watch.outputs[0]}.inputs"), json.dumps(stamps).encode())

    def _read_by(self, output: str) -> Iterator[str]:
        for suffix in (".d", ".as.d"):
            with suppress(FileNotFoundError):
                text = os.fsdecode(self._path(output + suffix).read_bytes()).replace("\\\n", " ")
                for word in _MAKE_WORD.findall(text.partition(":")[2]):
                    yield re.sub(r"\\([ #])", r"\1", word).replace("$$", "$")
        with suppress(FileNotFoundError):
            yield from linker_inputs(self._path(output))

    def _missed(self, read: set[str], search: Sequence[str]) -> set[str]:
        """The places where a search might have found one of the files that were read."""
        folders = {folder.rstrip("/") + "/" for folder in search}
        outside = set(filter(_is_outside, folders))
        places: set[str] = set()
        for name in filter(_is_outside, read):
            quoted, _, has_macro_include = self._sought_by(name)
            beside = os.path.dirname(name) + "/"
            places.update(beside + each for each in quoted)
            outside |= {beside} if has_macro_include else set()
        sought = {name[len(each) :] for name in read for each in folders if name.startswith(each)}
        places.update(folder + name for folder in outside for name in sought)
        return {self._first_absent(place) for place in places if not self._status(place)}

    def _probed(self, read: Iterable[str], watch: Watch) -> Iterator[str]:
        """What __has_include asked about, which the compiler does not list."""
        for name in filter(_is_outside, read):
            for header in self._sought_by(name)[1]:
                for folder in (os.path.dirname(name), *watch.search):
                    yield os.path.join(folder, header)

    def _first_absent(self, name: str) -> str:
        """One missing folder stands for all that would lie in it."""
        parent = os.path.dirname(name)
        return name if self._status(parent) else self._first_absent(parent)

    def _read_sought(self, name: str) -> tuple[list[str], list[str], bool]:
        text = b""
        if not name.endswith((".a", ".o")) and os.path.isfile(self._path(name)):
            with suppress(OSError):
                text = self._path(name).read_bytes()
        quoted, probed = (
            [os.fsdecode(each) for each in pattern.findall(text)]
            for pattern in (_QUOTED_INCLUDE, _HAS_INCLUDE)
        )
        return quoted, probed, _MACRO_INCLUDE.search(text) is not None

    def _stamp(self, name: str) -> str:
        status = self._status(name)
        return f"{status.st_ino} {status.st_ctime_ns} {status.st_size}" if status else _ABSENT

    def _read_status(self, name: str) -> os.stat_result | None:
        try:
            return os.stat(os.path.join(self._folder, name))
        except OSError:
            return None

    def _path(self, name: str) -> Path:
        return Path(self._folder, name)
