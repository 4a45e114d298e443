"""`janus new`"""

import argparse
import re
import shlex
from pathlib import Path

from composer.build import compile_database
from composer.errors import JanusError
from composer.files import SOURCE_SUFFIXES
from composer.host.toolchain import GCC
from composer.image.assemble import compile_commands
from composer.paths import PACKAGE, PROJECT_SPEC, SOURCE_ROOT
from composer.terminal import remark, say

SUMMARY = "make a project: a spec, a client, a server and their interface"
EXAMPLES = ("janus new demo && janus run demo", "janus new loop --example control-loop")

_EXAMPLES = SOURCE_ROOT / "examples"
_DEFAULT = "client-server"
_SCHEMA_COPY = ".spec.schema.json"
_KEPT_IF_THERE = ("README.md", ".gitignore")
# An example that was tried in place may hold images, traces and drawings too.
_COPIED_SUFFIXES = (*SOURCE_SUFFIXES, ".md", ".py")
# Janus does not build these programs, and the spec cannot be read until they are there.
_LINUX_PROGRAMS = {"linux-program": "hello"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    names = sorted(path.parent.name for path in _EXAMPLES.glob(f"*/{PROJECT_SPEC}"))
    parser.add_argument("folder", metavar="DIR", type=Path, help="where; it is made if need be")
    parser.add_argument(
        "--example",
        metavar="NAME",
        choices=names,
        default=_DEFAULT,
        help=f"start from one of: {', '.join(names)} (default: {_DEFAULT})",
    )


def run(options: argparse.Namespace) -> int:
    folder: Path = options.folder
    files = {
        name: text
        for name, text in _project(_EXAMPLES / options.example).items()
        if name not in _KEPT_IF_THERE or not (folder / name).exists()
    }
    if folder.exists() and not folder.is_dir():
        raise JanusError(f"cannot make a project in {folder}: it is not a folder")
    for path in (folder / name.partition("/")[0] for name in files):
        if path.exists() or path.is_symlink():
            raise JanusError(f"cannot make a project in {folder}: {path} exists already")
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    spec = folder / PROJECT_SPEC
    steps = [["janus", "run", _as_argument(spec)]]
    if program := _LINUX_PROGRAMS.get(options.example):
        file = _as_argument(folder / program)
        steps.insert(0, [GCC, "-static", "-o", file, f"{file}.c"])
    else:
        try:
            compile_database.refresh(spec, dict(compile_commands([spec])))
        except JanusError as error:
            remark(f"janus: the first build will fill in {compile_database.NAME}, because: {error}")
    say("\n  ".join([f"Made {spec}. To build and boot it:", *map(shlex.join, steps)]))
    return 0


def _as_argument(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)


def _project(example: Path) -> dict[str, str]:
    files = {PROJECT_SPEC: ""} | {
        str(path.relative_to(example)): path.read_text(encoding="utf-8")
        for path in sorted(example.rglob("[!.]*"))
        if path.is_file() and path.suffix in _COPIED_SUFFIXES
    }
    own = f"/{_LINUX_PROGRAMS[example.name]}\n" if example.name in _LINUX_PROGRAMS else ""
    return files | {
        PROJECT_SPEC: f"#:schema ./{_SCHEMA_COPY}\n{files[PROJECT_SPEC]}",
        "README.md": re.sub(r"\[([^]]+)\]\(\.\./\.\./docs/[^)]+\)", r"\1", files["README.md"]),
        _SCHEMA_COPY: (PACKAGE / "spec.schema.json").read_text(encoding="utf-8"),
        ".gitignore": f"/{compile_database.NAME}\n*.img\n*.iso\n{own}",
        compile_database.NAME: "[]\n",
    }
