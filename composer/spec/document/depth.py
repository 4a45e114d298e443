"""Refuses deep TOML before tomllib sees it: its cost grows with the square of a key's parts."""

import re
from pathlib import Path

from composer.errors import JanusError

MAX_DEPTH = 16

# The text may be invalid, so a string needs no end. That way no character is looked at twice.
_TOKEN = re.compile(
    r'''"""(?:\\.|[^"\\]|"(?!""))*+"{0,5}|"(?:\\.|[^"\\\n])*+"?|#[^\n]*'''
    r"""|'{3}(?:[^']|'(?!''))*+'{0,5}|'[^'\n]*'?|[.=,\[\]{}\n]""",
    re.DOTALL,
)


def check_depth(path: Path, text: str) -> None:
    depth, parts = 0, 1
    for token in _TOKEN.finditer(text):
        sign = token[0][0]
        if sign == ".":
            parts += 1
        elif sign not in "\"'":
            parts = 1
            depth = max(depth + (sign in "[{") - (sign in "]}"), 0)
        if max(depth, parts) > MAX_DEPTH:
            line = text.count("\n", 0, token.start()) + 1
            problem = (
                "lists or tables are nested too deeply"
                if depth > MAX_DEPTH
                else "a dotted key has too many parts"
            )
            raise JanusError(f"{path}:{line}: {problem}: the limit is {MAX_DEPTH}")
