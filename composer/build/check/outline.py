"""What a C file includes, defines and uses, read without a compiler or its headers.

Code under #if is left out, so what this finds is compiled whatever the flags are.
"""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

_MAX_BYTES = 1 << 20  # larger files are tables, and slow to read
_LITERAL = r""""(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?"""
_COMMENT = re.compile(rf"({_LITERAL})|//(?:\\.|[^\n])*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TOKEN = re.compile(rf"{_LITERAL}|\w+|->|\S")
_INCLUDE = re.compile(r"""\s*#\s*include\s*[<"]([^>"]*)[>"]""")
_ATTRIBUTES = ("__attribute__", "_Alignas", "alignas")
_KEPT = {"constructor", "destructor", "__constructor__", "__destructor__"}

Token = tuple[str, int]  # with its line


@dataclass(frozen=True)
class Definition:
    """A function, an initialised variable or a macro."""

    name: str
    is_local: bool
    is_root: bool  # it runs although nothing calls it
    uses: frozenset[str]
    calls: dict[str, int]  # with the first line of each


@dataclass
class Outline:
    includes: list[Token] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    words: set[str] = field(default_factory=set)  # those under #if too
    is_whole: bool = True  # False if it may define names that `words` lacks


@functools.cache
def read_outline(path: Path, _changed_at: int) -> Outline:
    with path.open("rb") as file:
        raw = file.read(_MAX_BYTES + 1)
    if len(raw) > _MAX_BYTES:
        return Outline(is_whole=False)
    text = re.sub(r"\r\n?", "\n", raw.decode("utf-8-sig", errors="replace"))
    text = _COMMENT.sub(lambda found: found[1] or " " + "\\\n" * found[0].count("\n"), text)
    outline = Outline(words=set(re.findall(r"\w+", text)), is_whole="##" not in text)
    code: list[Token] = []
    for line, tokens in _unconditional(list(_lines(text)), outline):
        if include := _INCLUDE.match(line):
            outline.includes.append((include[1], tokens[0][1]))
        elif tokens[0][0] != "#":
            code += tokens
        elif len(tokens) > 2 and tokens[1][0] == "define":
            outline.definitions.append(_definition(tokens[2][0], {"static"}, tokens[3:]))
    outline.definitions += _definitions(code)
    return outline


def _lines(text: str) -> Iterator[tuple[str, list[Token]]]:
    """Those that hold something, joined where one ends in a backslash."""
    parts: list[str] = []
    tokens: list[Token] = []
    for number, line in enumerate(text.split("\n"), 1):
        parts.append(line.removesuffix("\\"))
        tokens += [(token, number) for token in _TOKEN.findall(parts[-1])]
        if not line.endswith("\\"):
            if tokens:
                yield "".join(parts), tokens
            parts, tokens = [], []


def _unconditional(
    lines: list[tuple[str, list[Token]]], outline: Outline
) -> Iterator[tuple[str, list[Token]]]:
    starts = [[word for word, _ in tokens[:3]] for _, tokens in lines]
    is_guarded = len(starts) > 1 and starts[0][:2] == ["#", "ifndef"]
    is_guarded = is_guarded and starts[1] == ["#", "define", *starts[0][2:]]
    depth = 0
    for index, line in enumerate(lines):
        directive = "".join(starts[index][:2])
        if directive in ("#if", "#ifdef", "#ifndef"):
            depth += index > 0 or not is_guarded
        elif directive == "#endif":
            depth = max(depth - 1, 0)
        elif not depth:
            yield line
        elif directive == "#include" and '.c"' in line[0]:
            outline.is_whole = False


def _definitions(code: list[Token]) -> Iterator[Definition]:
    head: set[str] = set()
    name = before = ""
    is_function = False
    body: int | None = None  # where it starts
    depth = 0
    for index, (word, _) in enumerate(code):
        if body is None:
            head.add(word)
        if body is None and not depth:
            if word == "=" or (word == "{" and is_function):
                body, is_function = index, word == "{"
            elif word == "(" and before not in _ATTRIBUTES:
                if not is_function:
                    name = _pointer_name(code[index + 1 : index + 8]) or name
                is_function = True
            elif word.isidentifier() and word not in _ATTRIBUTES and not is_function:
                name = word
        depth = max(depth + (word in "([{") - (word in ")]}"), 0)
        before = word
        if not depth and (word == ";" or (word == "}" and is_function)):
            if body is not None:
                yield _definition(name, head, code[body : index + 1])
            head, name, is_function, body = set(), "", False, None


def _pointer_name(following: list[Token]) -> str | None:
    """The `table` of `void (*const table[])(void)`, given what follows the first bracket."""
    found = re.match(r"\* (?:\S+ )*?(\w+) [\[()]", " ".join(word for word, _ in following))
    return found[1] if found else None


def _definition(name: str, head: set[str], body: list[Token]) -> Definition:
    uses = set()
    calls: dict[str, int] = {}
    words = ["", *(word for word, _ in body), ""]
    for (word, line), before, after in zip(body, words, words[2:], strict=False):
        if word.isidentifier() and before not in (".", "->"):
            uses.add(word)
            if after == "(":
                calls.setdefault(word, line)
    return Definition(name, "static" in head, bool(head & _KEPT), frozenset(uses), calls)
