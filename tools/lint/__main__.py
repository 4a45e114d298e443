"""`make lint` and `make format`. Paths after the flags narrow it: python -m lint kernel"""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from composer.errors import JanusError
from composer.paths import SOURCE_ROOT, cache_dir
from lint.c_files import check_c_files
from lint.imports import check_imports
from lint.includes import check_includes

_RUFF = [sys.executable, "-m", "ruff"]
_MYPY = [sys.executable, "-m", "mypy"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m lint")
    parser.add_argument("--format", action="store_true", help="rewrite files instead of checking")
    parser.add_argument("paths", nargs="*", type=Path, default=[SOURCE_ROOT])
    options = parser.parse_args()
    everything = _our_files()
    chosen = [path.resolve() for path in options.paths]
    files = [file for file in everything if any(map(file.is_relative_to, chosen))]
    try:
        if not files:
            raise JanusError("no files there")
        passed = _format(files) if options.format else _check(files, everything)
    except JanusError as error:
        print(f"lint: {error}", file=sys.stderr)
        return 2
    return 0 if passed else 1


def _our_files() -> list[Path]:
    """Found by walking, not by asking git, so that new files and exported trees are covered."""
    outputs = {SOURCE_ROOT / "build", cache_dir()}
    files = []
    for folder, children, names in os.walk(SOURCE_ROOT):
        children[:] = [
            child
            for child in children
            if not child.startswith(".") and Path(folder, child) not in outputs
        ]
        files += [Path(folder, name) for name in names]
    return sorted(files)


def _format(files: Sequence[Path]) -> bool:
    python = _ending(files, ".py")
    results = [
        _run(["clang-format", "-i"], _ending(files, ".c", ".h")),
        _run([*_RUFF, "check", "--quiet", "--select=I", "--fix"], python),
        _run([*_RUFF, "format", "--quiet"], python),
    ]
    return all(results)


def _check(files: Sequence[Path], everything: Sequence[Path]) -> bool:
    python = _ending(files, ".py")
    source = [file for file in python if not file.is_relative_to(SOURCE_ROOT / "tests")]
    results = {
        "ruff check": _run([*_RUFF, "check", "--quiet", "--output-format=concise"], python),
        "ruff format": _run([*_RUFF, "format", "--quiet", "--diff"], python),
        "mypy": _run([*_MYPY, "--no-error-summary"], source),
        "imports": not source or _show(check_imports(SOURCE_ROOT)),
        "includes": _show(check_includes(SOURCE_ROOT)),
        "clang-format": _run(["clang-format", "--dry-run", "-Werror"], _ending(files, ".c", ".h")),
        "C warnings and clang-tidy": check_c_files(
            _ending(files, ".c"), _ending(everything, ".toml")
        ),
    }
    for check, passed in results.items():
        print(f"lint: {check}: {'ok' if passed else 'FAILED'}")
    return all(results.values())


def _show(findings: Sequence[str]) -> bool:
    for line in findings:
        print(line, flush=True)
    return not findings


def _ending(files: Sequence[Path], *suffixes: str) -> list[Path]:
    return [file for file in files if file.suffix in suffixes]


def _run(command: Sequence[str], files: Sequence[Path]) -> bool:
    names = [str(file.relative_to(SOURCE_ROOT)) for file in files]
    try:
        return not names or subprocess.run([*command, *names], cwd=SOURCE_ROOT).returncode == 0
    except FileNotFoundError as error:
        raise JanusError(f"{command[0]} is not installed; `make setup` installs it") from error


if __name__ == "__main__":
    sys.exit(main())
