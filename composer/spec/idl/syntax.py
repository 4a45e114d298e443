"""Parses one declaration of an interface file."""

import re
from dataclasses import dataclass, field

from composer.errors import JanusError
from composer.spec.problems import near_miss, quoted

MAX_ARGUMENTS = 4
MAX_RESULTS = 2
MAX_NAME_LENGTH = 64
MAX_CONSTANT = 2**63 - 1

C_TYPES = {
    **{f"u{bits}": f"uint{bits}_t" for bits in (8, 16, 32, 64)},
    **{f"i{bits}": f"int{bits}_t" for bits in (8, 16, 32, 64)},
    "bool": "bool",
}

_FOREIGN_TYPES = {c_type: name for name, c_type in C_TYPES.items()} | {
    "int": "i32",
    "unsigned": "u32",
    "long": "i64",
    "size_t": "u64",
    "usize": "u64",
    "char": "u8",
}
_SYNTAX_HINTS = {
    r"//|/\*": "a comment starts with #",
    r";$": "leave out the ;",
    r"-> ?[^( ]": "results have names and brackets, like arguments",
    r"^\w+ \w+ ?\(": "nothing comes before the function's name",
}

_C_WORDS = re.compile(
    r"asm|auto|bool|break|case|char|const|continue|default|do|double|else|enum|errno|extern|false"
    r"|float|for|goto|if|inline|int|linux|long|register|restrict|return|short|signed|sizeof|static"
    r"|struct|switch|true|typedef|typeof|union|unix|unsigned|void|volatile|while|NULL"
    r"|size_t|u?int\d+_t|janus_.*|JANUS_.*"
)
_CONSTANT = re.compile(r"const ([^ =]+) ?= ?(\S+)")
_FUNCTION = re.compile(r"([^ (]+) ?\(([^()]*)\)(?: ?-> ?\(([^()]*)\))?")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30}|0[xX][0-9a-fA-F]{1,30})")


@dataclass(frozen=True)
class Word:
    name: str
    type: str


@dataclass(frozen=True)
class Function:
    name: str
    arguments: tuple[Word, ...]
    results: tuple[Word, ...]
    comment: tuple[str, ...]
    line: int = field(default=0, compare=False)

    @property
    def signature(self) -> int:
        """A hexadecimal digit for the type of each word. Linked programs hold these numbers."""
        words = [*enumerate(self.arguments), *enumerate(self.results, MAX_ARGUMENTS)]
        return sum(list(C_TYPES).index(word.type) + 1 << 4 * place for place, word in words)


@dataclass(frozen=True)
class Constant:
    name: str
    value: int
    comment: tuple[str, ...]
    line: int = field(default=0, compare=False)


def parse_declaration(code: str, comment: tuple[str, ...]) -> Constant | Function:
    if constant := _CONSTANT.fullmatch(code):
        if not _NUMBER.fullmatch(constant[2]) or abs(int(constant[2], 0)) > MAX_CONSTANT:
            raise JanusError(
                f"{quoted(constant[2])} is no decimal or 0x number that fits 63 bits and a sign"
            )
        return Constant(_c_name(constant[1]), int(constant[2], 0), comment)
    function = _FUNCTION.fullmatch(code)
    if not function:
        raise JanusError(
            "expected `name(argument: type) -> (result: type)` or `const NAME = number` "
            f"on one line, not {quoted(code)}{_syntax_hint(code)}"
        )
    name, arguments, results = _name(function[1]), _words(function[2]), _words(function[3] or "")
    if name == "share":
        raise JanusError('"share" is taken: every interface has it, for making a region')
    if len(arguments) > MAX_ARGUMENTS:
        raise JanusError(
            f'"{name}" has {len(arguments)} arguments; a call carries at most {MAX_ARGUMENTS}, '
            "so pass the rest in a region"
        )
    if len(results) > MAX_RESULTS:
        raise JanusError(
            f'"{name}" has {len(results)} results; a call returns at most {MAX_RESULTS}'
        )
    names = [word.name for word in arguments + results]
    if repeated := [each for each in names if names.count(each) > 1]:
        raise JanusError(f'"{name}" uses the name "{repeated[0]}" twice')
    return Function(name, arguments, results, comment)


def _syntax_hint(code: str) -> str:
    return next((f"; {hint}" for sign, hint in _SYNTAX_HINTS.items() if re.search(sign, code)), "")


def _words(text: str) -> tuple[Word, ...]:
    words = []
    for part in text.split(",") if text.strip() else []:
        name, colon, kind = (piece.strip() for piece in part.partition(":"))
        if not colon:
            raise JanusError(f"expected `name: type`, not {quoted(part.strip())}")
        if kind not in C_TYPES:
            hint = near_miss(_FOREIGN_TYPES.get(kind, kind), C_TYPES)
            is_bulk = re.search(r"[*\[]|^str|^bytes", kind)
            raise JanusError(
                f"unknown type {quoted(kind)}"
                + ("; pass bulk data in a region, by id, offset and length" if is_bulk else hint)
            )
        words.append(Word(_c_name(name), kind))
    return tuple(words)


def _name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", text) or len(text) > MAX_NAME_LENGTH:
        raise JanusError(
            f"{quoted(text)} is no name: use up to {MAX_NAME_LENGTH} letters, digits and _, "
            "starting with a letter"
        )
    return text


def _c_name(text: str) -> str:
    """A name that appears in C as it is, with no prefix."""
    if _C_WORDS.fullmatch(text):
        raise JanusError(f"{quoted(text)} is reserved in C or by Janus; choose another name")
    return _name(text)
