"""Turns the serial port's bytes into text for people: plain newlines, and named backtraces."""

import re
import subprocess
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from composer.run.line_table import source_position

_ADDR2LINE = "x86_64-linux-gnu-addr2line"
_FRAME = re.compile(rb"janus:   at (?P<name>\S+)\+0x(?P<address>[0-9a-fA-F]{1,16})")
_NEW_PROGRAM = re.compile(rb"janus: (\S+) starts with (?:program (\d{1,10})|its first program)")
_LONGEST_FRAME_LINE = 512


class ConsoleFilter:
    """Passes bytes on as they come. Only a carriage return waits, for the byte after it."""

    def __init__(
        self, programs: Mapping[str, Path], arrivals: Mapping[int, Path] | None = None
    ) -> None:
        """`arrivals` has the programs that come at run time, by the time that they are started."""
        self._first = programs
        self._arrivals = {} if arrivals is None else arrivals
        self._programs: dict[str, Path | None] = dict(programs)
        self._held = b""
        self._line = b""
        self._after_frame = False

    def feed(self, data: bytes) -> bytes:
        data = (self._held + data).replace(b"\r\n", b"\n")
        self._held = b"\r" if data.endswith(b"\r") else b""
        *ended, unfinished = data.removesuffix(b"\r").split(b"\n")
        output = []
        for text in ended:
            output += [text, self._annotation(self._line + text), b"\n"]
            self._line = b""
        self._line = (self._line + unfinished)[:_LONGEST_FRAME_LINE]
        return b"".join([*output, unfinished])

    def _annotation(self, line: bytes) -> bytes:
        if change := _NEW_PROGRAM.fullmatch(line):
            name, number = change[1].decode(errors="replace"), change[2]
            self._programs[name] = (
                self._arrivals.get(int(number)) if number else self._first.get(name)
            )
        frame = _FRAME.fullmatch(line) if len(line) < _LONGEST_FRAME_LINE else None
        is_return_address, self._after_frame = self._after_frame, frame is not None
        program = self._programs.get(frame["name"].decode(errors="replace")) if frame else None
        if frame is None or program is None:
            return b""
        # A return address is just past its call, which may be another line or function.
        address = max(int(frame["address"], 16) - is_return_address, 0)
        return _source_place(program, address).encode()


@lru_cache(maxsize=4096)
def _source_place(program: Path, address: int) -> str:
    """Empty if unknown: a bare address is still a usable report."""
    command = [_ADDR2LINE, "--functions", "--inlines", f"--exe={program}", hex(address)]
    try:
        answer = subprocess.run(command, capture_output=True, errors="replace", timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    lines = answer.stdout.splitlines()
    if len(lines) > 1:
        lines[1] = source_position(program, address) or lines[1]
    places = []
    for function, position in zip(lines[::2], lines[1::2], strict=False):
        known = re.match(r"(?!\?\?).+:[1-9]\d*", position)
        if function != "??":
            places.append(f"{function} ({_from_here(known[0])})" if known else function)
    return " in " + ", inlined in ".join(places) if places else ""


def _from_here(place: str) -> str:
    try:
        return place.removeprefix(f"{Path.cwd()}/")
    except OSError:  # the current folder has been deleted
        return place
