"""Where things stand in a valid TOML file. tomllib keeps no positions; only messages use these."""

import re
from collections import Counter
from dataclasses import dataclass

# Keys and list indexes. A list's item is also found by its value, as "=VALUE".
Address = tuple[str | int, ...]

_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*'''
    r"""|[^\s"'#=,.\[\]{}]+|[=,\[\]{}\n]""",
    re.DOTALL,
)


@dataclass
class _Open:
    """A list or an inline table."""

    address: Address
    index: int | None  # of a list's current item


def find_lines(text: str) -> dict[Address, int]:
    lines: dict[Address, int] = {}
    entries: Counter[Address] = Counter()
    table: Address = ()
    key: Address = ()  # the one whose value is being read
    nest: list[_Open] = []
    words: list[str] = []
    number, brackets = 1, 0
    for token in _TOKEN.findall(text):
        inner = nest[-1] if nest else None
        place = (*inner.address, inner.index) if inner and inner.index is not None else key
        if token == "=":
            key = inner.address if inner else table
            for word in words:
                key += (word,)
                lines.setdefault(key, number)
        elif token == "[" and not place:
            brackets += 1
        elif token == "]" and not inner:
            if words:
                table = _header(words, brackets == 2, entries, lines, number)
            brackets = 0
        elif token in ("[", "{"):
            lines.setdefault(place, number)
            nest.append(_Open(place, 0 if token == "[" else None))
        elif token in ("]", "}"):
            nest.pop()
        elif token == "," and inner and inner.index is not None:
            inner.index += 1
        elif token == "\n" and not inner:
            key = ()
        elif token[0] not in "#,\n":
            words.append(token.strip("\"'"))
            if listing := next((each for each in nest[::-1][:2] if each.index is not None), None):
                lines.setdefault((*listing.address, f"={words[-1]}"), number)
                lines.setdefault(place, number)
        if token[0] in "=,[]{}\n":
            words = []
        number += token.count("\n")
    return lines


def _header(
    words: list[str],
    is_entry: bool,
    entries: Counter[Address],
    lines: dict[Address, int],
    line: int,
) -> Address:
    table: Address = ()
    for word in words:
        table += (entries[table] - 1, word) if entries[table] else (word,)
        lines.setdefault(table, line)
    if is_entry:
        entries[table] += 1
        table += (entries[table] - 1,)
        lines[table] = line
    return table
