"""Turns ninja's output into progress and diagnostics on standard error."""

import os
import shutil
import sys
import time

from composer.errors import JanusError

STATUS = "janus-status: "
# A step's lines that start with this become the build's error message.
REFUSAL = "janus-refusal: "

_SECONDS_BETWEEN_LINES = 5


class StepFailed(JanusError):
    def __init__(self, message: str, output: str) -> None:
        super().__init__(message)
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
        elif not line.startswith(("ninja: no work", "ninja: build stopped: subcommand")):
            self.erase_status()
            self._output.append(line)
            print(line, file=sys.stderr, flush=True)

    def erase_status(self) -> None:
        if self._terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def failure(self) -> StepFailed:
        summary = f"could not {self._failed[0]}" if self._failed else "the build failed"
        return StepFailed("\n".join(self._refusals) or summary, "\n".join(self._output))

    def _show_status(self, status: str) -> None:
        if self._terminal:
            width = shutil.get_terminal_size().columns - 1
            print(f"\r{status[:width]}\x1b[K", end="", file=sys.stderr, flush=True)
        elif time.monotonic() - self._last_shown >= _SECONDS_BETWEEN_LINES:
            self._last_shown = time.monotonic()
            print(status, file=sys.stderr, flush=True)
