"""Turns ninja's output into progress and diagnostics on standard error."""

import os
import re
import shutil
import sys
import time

from composer.errors import JanusError

STATUS = "janus-status: "
# A step's lines that start with this become the build's error message.
REFUSAL = "janus-refusal: "

_SECONDS_BETWEEN_LINES = 5
_UNDEFINED = re.compile(r"(?:undefined references? to|undefined hidden symbol) `([^']+)'")
_SOURCE_PLACE = re.compile(r"([^/: ][^/:]*\.(?:c|h|s|S|asm):[0-9]+):[ (]")
# What the linker says around an undefined symbol.
_LINKER_NOISE = re.compile(r"ld: .*(in function `|isn't defined$|final link failed)|^collect2: ")


class StepFailed(JanusError):
    def __init__(self, message: str, output: str, undefined: dict[str, str]) -> None:
        """`undefined` has the symbols that a link lacked, each with " (at FILE:LINE)" or ""."""
        super().__init__(message)
        self.undefined = undefined
        self.output = output


class Progress:
    def __init__(self, aliases: dict[str, str]) -> None:
        """`aliases` maps the links that steps know folders by to the names that users know."""
        self._aliases = aliases
        self._terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._last_shown = float("-inf")
        self._step = ""
        self._command_follows = False
        self._failed: list[str] = []
        self._refusals: list[str] = []
        self._output: list[str] = []
        self._undefined: dict[str, str] = {}

    def take(self, line: str) -> None:
        for alias, folder in self._aliases.items():
            line = line.replace(alias, folder)
        if line.startswith(STATUS):
            self._step = line.partition("] ")[2]
            self._show_status(line.removeprefix(STATUS))
        elif line.startswith("FAILED: "):
            self._failed.append(self._step)
            self._command_follows = True
        elif self._command_follows:
            self._command_follows = False
        elif line.startswith(REFUSAL):
            self._refusals.append(line.removeprefix(REFUSAL))
        elif symbol := _UNDEFINED.search(line):
            place = _SOURCE_PLACE.search(line)
            is_users = place and not symbol[1].startswith("serve_")
            if self._failed[-1:] == self._failed[:1]:  # only the first failure is reported
                self._undefined.setdefault(
                    symbol[1], f" (at {place[1]})" if place and is_users else ""
                )
        elif _LINKER_NOISE.search(line):
            self._output.append(line)
        elif not line.startswith(("ninja: no work", "ninja: build stopped: subcommand")):
            self.erase_status()
            self._output.append(line)
            print(line, file=sys.stderr, flush=True)

    def erase_status(self) -> None:
        if self._terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def failure(self) -> StepFailed:
        summary = f"could not {self._failed[0]}" if self._failed else "the build failed"
        return StepFailed(
            "\n".join(self._refusals) or summary, "\n".join(self._output), self._undefined
        )

    def _show_status(self, status: str) -> None:
        if self._terminal:
            width = shutil.get_terminal_size().columns - 1
            print(f"\r{status[:width]}\x1b[K", end="", file=sys.stderr, flush=True)
        elif time.monotonic() - self._last_shown >= _SECONDS_BETWEEN_LINES:
            self._last_shown = time.monotonic()
            print(status, file=sys.stderr, flush=True)
