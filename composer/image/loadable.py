"""Builds a program that no image holds: an ELF file for a template, to be loaded at run time."""

import io
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from composer.build.program import features_of, read_program
from composer.errors import JanusError
from composer.files import check_output, write_atomically
from composer.image.assemble import build_program
from composer.plan.system import System, read_system
from composer.spec.problems import Problems, near_miss, quoted
from composer.spec.recipe import Recipes
from composer.spec.settings import read_limits

_FEATURES = ("USES_FS", "USES_LEGACY_STATE", "USES_MXCSR")


def link_for_template(spec: Path, template: str, folder: Path, output: Path) -> None:
    system = read_system(spec)
    check_output(output, spec)
    system, name = _with_program(system, template, folder)
    with tempfile.TemporaryDirectory(prefix="janus-link-") as scratch:
        file = build_program(system, name, Path(scratch))
        write_atomically(output.resolve(), _with_features_noted(system, file))


def _with_program(system: System, template: str, folder: Path) -> tuple[System, str]:
    """As if the template's entry had that folder as its img. Also returns one of its names."""
    templates = {each.entry: each for each in system.components.values() if each.is_template}
    if template not in templates:
        raise JanusError(f"there is no template {quoted(template)}{near_miss(template, templates)}")
    if not folder.is_dir():
        raise JanusError(f"{folder}: no such folder")
    problems = Problems()
    recipe = Recipes(read_limits(system.layout, system.catalog), problems).component(
        folder.resolve()
    )
    system.catalog.add_folders((each.folder for each in (recipe, *recipe.libraries)), problems)
    problems.raise_if_any()
    if not recipe.sources and not recipe.upstream:
        raise JanusError(f"{folder} holds no .c, .s, .S or .asm file")
    filled = replace(templates[template], recipe=recipe, is_template=False)
    return replace(system, components=system.components | {filled.name: filled}), filled.name


def _with_features_noted(system: System, file: Path) -> bytes:
    """Its loader has no disassembler, so the file's janus_self says which state is left alone."""
    # Imported late: it would slow every command's start.
    from elftools.elf.elffile import ELFFile

    program, content = read_program(file), file.read_bytes()
    unused = sum(system.layout[name] for name in _FEATURES) & ~features_of(system.layout, program)
    elf: Any = ELFFile(io.BytesIO(content))
    (at,) = elf.address_offsets(program.entries["self"])
    return content[:at] + unused.to_bytes(4, "little") + content[at + 4 :]
