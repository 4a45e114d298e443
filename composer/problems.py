"""Collects what is wrong with users' files, so that one run reports all of it."""

import difflib
from collections.abc import Iterable

from composer.errors import JanusError

MAX_REPORTED = 50


class Problems:
    def __init__(self) -> None:
        self._messages: dict[str, None] = {}  # ordered, and replicas repeat themselves
        self.notes: list[str] = []

    def add(self, where: str, message: str) -> None:
        self._record(f"{where}: {message}")

    def absorb(self, error: JanusError) -> None:
        for line in str(error).splitlines():
            self._record(line)

    def note(self, where: str, message: str) -> None:
        self.notes.append(f"{where}: note: {message}")

    def raise_if_any(self) -> None:
        if self._messages:
            raise JanusError("\n".join(self._messages))

    def _record(self, message: str) -> None:
        self._messages[message] = None
        if len(self._messages) >= MAX_REPORTED:
            raise JanusError("\n".join([*self._messages, "too many errors; stopping here"]))


def quoted(text: str) -> str:
    """Users' text for a message: short, on one line, and with nothing invisible."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:80])
    return f'"{shown}..."' if len(text) > 80 else f'"{shown}"'


def near_miss(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: a likely one, or all of them if they are few."""
    choices = sorted(known)
    if close := difflib.get_close_matches(word[:80].lower(), choices, n=1):
        return f"; did you mean {quoted(close[0])}?"
    return f" (known: {', '.join(choices)})" if 0 < len(choices) <= 16 else ""
