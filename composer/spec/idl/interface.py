"""Reads an interface file."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from composer.errors import JanusError
from composer.files import read_text
from composer.spec.idl.syntax import Constant, Function, parse_declaration
from composer.spec.problems import Problems, quoted

MAX_FUNCTIONS = 128


@dataclass(frozen=True)
class Interface:
    name: str
    comment: tuple[str, ...]
    constants: tuple[Constant, ...]
    functions: tuple[Function, ...]

    def symbol(self, function: Function) -> str:
        return f"{self.name}_{function.name}"

    @cached_property
    def signatures(self) -> dict[str, int]:
        return {self.symbol(function): function.signature for function in self.functions}


def read_interface(path: Path) -> Interface:
    problems = Problems()
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,31}", path.stem) or path.stem == "janus":
        problems.add(
            f"{path}:1",
            f"{quoted(path.stem)} will not do: an interface's name is up to 32 small letters, "
            'digits and _, starts with a letter, and is not "janus"',
        )
    has_errors = False
    heading: list[str] = []
    comment: list[str] = []
    declared: dict[str, Constant | Function] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        code, hash_sign, remark = line.partition("#")
        code = " ".join(code.split())
        if hash_sign:
            comment.append(remark.strip())
        if code:
            try:
                declaration = replace(parse_declaration(code, tuple(comment)), line=number)
                if (first := declared.setdefault(declaration.name, declaration)) is not declaration:
                    raise JanusError(
                        f'"{first.name}" is declared twice, first on line {first.line}'
                    )
            except JanusError as error:
                has_errors = True
                problems.add(f"{path}:{number}", str(error))
            comment = []
        elif not hash_sign:
            heading += [] if declared else comment
            comment = []
    functions = tuple(item for item in declared.values() if isinstance(item, Function))
    if len(functions) > MAX_FUNCTIONS or not (functions or has_errors):
        problems.add(
            f"{path}:{functions[MAX_FUNCTIONS].line if functions else 1}",
            f"an interface has 1 to {MAX_FUNCTIONS} functions, not {len(functions)}",
        )
    constants = tuple(item for item in declared.values() if isinstance(item, Constant))
    symbols = {f"{path.stem}_{name}" for name in ["share", *(each.name for each in functions)]}
    for each in (each for each in constants if each.name.removeprefix("serve_") in symbols):
        problem = f'the const "{each.name}" is also the C name of a function'
        problems.add(f"{path}:{each.line}", problem)
    problems.raise_if_any()
    return Interface(path.stem, tuple(heading), constants, functions)
