"""TOML files whose values are taken by type, and whose errors cite a line."""

import re
import tomllib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from composer.errors import JanusError
from composer.files import read_text
from composer.spec.document.depth import check_depth
from composer.spec.document.lines import Address, find_lines
from composer.spec.problems import Problems, near_miss, quoted

T = TypeVar("T")

# By their spelling alone, these would get no hint or a wrong one.
_KNOWN_ELSEWHERE_AS = {
    **dict.fromkeys(("args", "arguments", "argv", "cmd"), "command"),
    **dict.fromkeys(("env", "environment"), "params"),
    **dict.fromkeys(("volume", "volumes", "mounts"), "files"),
    **dict.fromkeys(("depends_on", "links", "networks"), "connect"),
    "entrypoint": "command",
    "restart": "on_fault",
    "cpus": "cores",
    "mem_limit": "memory",
    "replicas": "count",
    "services": "components",
}
_KINDS: dict[type, str] = {
    str: "a string",
    int: "a whole number",
    float: "a fraction",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}
_SYNTAX_HINTS = {
    "[\u2018\u2019\u201c\u201d]": "use straight quotes",
    r"[^\S \t]": "it holds a special space: type a plain one",
    r"= *\[?(?!true|false)[\w./]*[A-Za-z][\w./-]*\]? *$": "text and sizes go in quotes",
}


def kind_of(value: object) -> str:
    return _KINDS.get(type(value), "a date or time")


@dataclass(frozen=True)
class Table:
    """One table. A getter reports a wrong value, and then acts as if the key were absent."""

    values: dict[str, object]
    problems: Problems
    path: Path
    lines: dict[Address, int]
    address: Address = ()

    def where(self, key: str = "", item: object = None) -> str:
        """`item` is the one meant, of a list that may span lines."""
        address = (*self.address, key, *([] if item is None else [f"={item}"]))
        while address and address not in self.lines:
            address = address[:-1]
        return f"{self.path}:{self.lines.get(address, 1)}"

    def complain(self, key: str, message: str, item: object = None) -> None:
        self.problems.add(self.where(key, item), message)
        if item is not None:
            self.problems.count_bad_item()

    def allow(self, keys: Collection[str]) -> None:
        for key in self.values:
            if key not in keys:
                meant = _KNOWN_ELSEWHERE_AS[key] if _KNOWN_ELSEWHERE_AS.get(key) in keys else key
                self.complain(key, f"unknown key {quoted(key)}{near_miss(meant, keys)}")

    def get(self, key: str, kind: type[T]) -> T | None:
        value = self.values.get(key)
        if type(value) is kind:
            return value
        if value is not None:
            self.complain(key, f'"{key}" must be {_KINDS[kind]}, not {kind_of(value)}')
        return None

    def require(self, key: str, kind: type[T]) -> T | None:
        if key not in self.values:
            self.complain(key, f'"{key}" is missing')
        return self.get(key, kind)

    def number(self, key: str, lowest: int, highest: int) -> int | None:
        value = self.get(key, int)
        if value is None or lowest <= value <= highest:
            return value
        shown = f", not {value}" if value.bit_length() <= 64 else ""
        self.complain(key, f'"{key}" must be from {lowest} to {highest}{shown}')
        return None

    def choice(self, key: str, choices: Sequence[str]) -> str:
        """The first choice is the default."""
        value = self.get(key, str)
        if value is not None and value not in choices:
            listed = ", ".join(map(quoted, choices))
            hint = hint if "?" in (hint := near_miss(value, choices)) else ""
            self.complain(key, f'"{key}" must be one of {listed}, not {quoted(value)}{hint}')
        return value if value is not None and value in choices else choices[0]

    def list_of(self, key: str, kind: type[T]) -> list[T]:
        found = []
        for item in self.get(key, list) or []:
            if type(item) is not kind:
                self.complain(key, f'each of "{key}" must be {_KINDS[kind]}, not {kind_of(item)}')
            elif isinstance(item, str) and re.search(r"[\0\n\r]", item):
                self.complain(key, f'{quoted(item)} in "{key}" holds a line break or a NUL')
            else:
                found.append(item)
        return found

    def set_of(self, key: str, kind: type[T]) -> list[T]:
        """For a list in which an item means no more the second time."""
        return list(dict.fromkeys(self.list_of(key, kind)))

    def table(self, key: str) -> "Table":
        return self._child(self.get(key, dict) or {}, key)

    def tables(self, key: str, shorthand: str | None = None) -> list["Table"]:
        """A list of tables, in which a bare string stands for {shorthand = string}."""
        if isinstance(self.values.get(key), dict) and not self.address and not shorthand:
            self.complain(key, f'"{key}" must be a list of tables: write [[{key}]]')
            return []
        found = []
        for index, item in enumerate(self.get(key, list) or []):
            if shorthand and isinstance(item, str):
                found.append(self._child({shorthand: item}, key, index))
            elif isinstance(item, dict):
                found.append(self._child(item, key, index))
            else:
                wanted = "a string or a table" if shorthand else "a table"
                self.complain(key, f'each of "{key}" must be {wanted}, not {kind_of(item)}')
        return found

    def _child(self, values: dict[str, object], *steps: str | int) -> "Table":
        return Table(values, self.problems, self.path, self.lines, (*self.address, *steps))


def read_document(path: Path, problems: Problems) -> Table:
    text = read_text(path)
    check_depth(path, text)
    try:
        values = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise JanusError(_syntax_message(path, text, str(error))) from error
    except ValueError as error:
        lines = text.split("\n")
        line = max(range(len(lines)), key=lambda index: sum(map(str.isdigit, lines[index]))) + 1
        raise JanusError(f"{path}:{line}: a number has too many digits") from error
    return Table(values, problems, path, find_lines(text))


def _syntax_message(path: Path, text: str, complaint: str) -> str:
    place = re.fullmatch(r"(.*) \(at line (\d+), column (\d+)\)", complaint, re.DOTALL)
    if not place:
        last = text.rstrip().count("\n") + 1
        return f"{path}:{last}: not valid TOML: {complaint}"
    line = text.split("\n")[int(place[2]) - 1]
    hint = next(
        (f"; {hint}" for sign, hint in _SYNTAX_HINTS.items() if re.search(sign, line[:200])), ""
    )
    return f"{path}:{place[2]}:{place[3]}: not valid TOML: {place[1]}, in {quoted(line)}{hint}"
