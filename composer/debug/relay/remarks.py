"""Sorts the console's lines: the instance's go to standard error, and the others are kept."""

import re
from collections import deque

_KEPT_LINES = 40
_LONGEST_LINE = 1 << 16
_REPORT = b"linux: "
_MERE_REMARK = re.compile(
    rb"linux: (the system call .* gets ENOSYS|port .* is out of reach: .*|a name is not in .*)"
)
# A command has no spec, and its loopback is meant to be private.
_NO_NEWS = re.compile(rb"linux: port \d+ works on loopback, .*")


class Remarks:
    def __init__(self, instance: str, is_talkative: bool) -> None:
        self._prefix = f"[{instance}] ".encode()
        self._is_talkative = is_talkative
        self._line = b""
        self._is_begun = False  # the start of the line has been shown
        self.kept: deque[bytes] = deque(maxlen=_KEPT_LINES)  # for when the machine fails
        self.has_heard_instance = False

    @property
    def is_amid_line(self) -> bool:
        return self._line.startswith(self._prefix) and self._line != self._prefix

    def feed(self, data: bytes) -> bytes:
        *lines, self._line = (self._line + data.replace(b"\r", b"")).split(b"\n")
        shown = b"".join(map(self._shown, lines))
        return shown + (self.flush() if len(self._line) > _LONGEST_LINE else b"")

    def flush(self) -> bytes:
        """What there is of a line: under --strace, a call that is taking its time."""
        text = self._line.removeprefix(self._prefix)
        self._line, self._is_begun = self._prefix, True
        return text

    def _shown(self, line: bytes) -> bytes:
        if not line.startswith(self._prefix):
            self.kept.append(line)
            return b""
        text, was_begun = line.removeprefix(self._prefix), self._is_begun
        self.has_heard_instance, self._is_begun = True, False
        if was_begun:
            return text + b"\n"
        if not text or (_MERE_REMARK.fullmatch(text) and not self._is_talkative):
            return b""  # an empty line is the bell
        if _NO_NEWS.fullmatch(text):
            return b""
        return (
            b"janus: " + text.removeprefix(_REPORT) if text.startswith(_REPORT) else text
        ) + b"\n"
