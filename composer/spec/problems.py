"""Collects what is wrong with users' files, so that one run reports all of it."""

import bisect
import difflib
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from unicodedata import normalize

from composer.errors import JanusError

MAX_REPORTED = 50
# These count repeats too: a replica repeats its entry's, and an item's costs a search for a hint.
_MAX_FOUND = 10_000
_MAX_BAD_ITEMS = 100
_MAX_COMPARED = 200


class BadFiles(JanusError):
    """Each line of its message starts with a file, as editors expect."""

    def __init__(self, messages: Iterable[str], notes: Iterable[str], is_whole: bool) -> None:
        ordered = sorted(messages, key=_place)
        super().__init__(
            "\n".join(ordered + ([] if is_whole else ["too many errors; stopping here"]))
        )
        self.count = len(ordered)
        self.notes = list(notes)


class Problems:
    def __init__(self) -> None:
        self._messages: dict[str, None] = {}  # ordered, and replicas repeat themselves
        self.notes: list[str] = []
        self._here = here()
        self._found = self._bad_items = 0

    def add(self, where: str, message: str) -> None:
        self._record(f"{where}: {message}")

    def count_bad_item(self) -> None:
        self._bad_items += 1
        if self._bad_items > _MAX_BAD_ITEMS:
            raise BadFiles(self._messages, self.notes, is_whole=False)

    def absorb(self, error: JanusError) -> None:
        for line in str(error).split("\n"):
            self._record(line)

    def note(self, where: str, message: str) -> None:
        self.notes.append(f"{where}: note: {message}")

    def warn(self, where: str, message: str) -> None:
        """At once, so that every command that reads the file shows it."""
        print(f"{where.removeprefix(self._here)}: warning: {message}", file=sys.stderr)

    def raise_if_any(self) -> None:
        if self._messages:
            raise BadFiles(self._messages, self.notes, is_whole=True)

    def _record(self, message: str) -> None:
        message = message.removeprefix(self._here)
        self._found += 1
        is_full = len(self._messages) >= MAX_REPORTED and message not in self._messages
        if is_full or self._found > _MAX_FOUND:
            raise BadFiles(self._messages, self.notes, is_whole=False)
        self._messages[message] = None


def here() -> str:
    """What messages leave out at the start of a path."""
    try:
        return f"{os.getcwd()}/"
    except OSError:  # the folder has been deleted
        return ""


def _place(message: str) -> tuple[str, int]:
    place = re.match(r"(.*?):([0-9]{1,9})?[: ]", message)
    return (place[1], int(place[2] or 0)) if place else ("", 0)


def quoted(text: str) -> str:
    """Users' text for a message: short, on one line, and with nothing invisible."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:80])
    return f'"{shown}..."' if len(text) > 80 else f'"{shown}"'


def near_miss(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: a likely one, or all of them if they are few."""
    choices = sorted(known)
    if close := _closest(word, choices):
        return f"; did you mean {quoted(close)}?"
    return f" (known: {', '.join(choices)})" if 0 < len(choices) <= 16 else ""


def near_path(name: str, beside: Path) -> str:
    """The same for a path that counts from `beside`, and whose last part may be misspelled."""
    if "\\" in name:
        return "; write / between folders"
    folder, last = os.path.split(name.rstrip("/"))
    try:
        close = _closest(last, os.listdir(beside / folder))
    except (OSError, ValueError):
        return ""
    return (
        f"; did you mean {quoted(os.path.join(folder, close))}?" if close and close != last else ""
    )


def _closest(word: str, choices: Iterable[str]) -> str | None:
    by_small_letters = {choice.lower(): choice for choice in choices}
    word = normalize("NFKC", word[:80]).lower()
    # Comparing is slow, so among very many only its neighbours in the alphabet count.
    ordered = sorted(by_small_letters)
    first = max(
        min(bisect.bisect(ordered, word) - _MAX_COMPARED // 2, len(ordered) - _MAX_COMPARED), 0
    )
    close = difflib.get_close_matches(word, ordered[first : first + _MAX_COMPARED], n=1)
    return by_small_letters[close[0]] if close else None
