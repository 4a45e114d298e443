"""What several commands share: naming a spec."""

import argparse
import os
import re
from contextlib import suppress
from pathlib import Path

from composer.errors import JanusError
from composer.paths import PROJECT_SPEC, SOURCE_ROOT
from composer.spec.problems import near_miss, near_path, quoted

_MAX_CORES = 64
_MAX_TIMEOUT_SECONDS = 10**8


def add_spec(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "spec",
        metavar="SPEC",
        help=f"a TOML file, a folder with a {PROJECT_SPEC}, or one of: {', '.join(_shipped())}",
    )


def find_spec(name: str) -> Path:
    """What the user has comes before what Janus ships."""
    path = Path(name)
    shipped = _shipped()
    if name and os.path.isfile(path / PROJECT_SPEC):
        return path / PROJECT_SPEC
    if name in shipped and not os.path.isfile(path):
        return shipped[name]
    if name and os.path.isdir(path):
        raise JanusError(f"{path}: this folder has no {PROJECT_SPEC}; name a spec's file")
    if name and os.path.lexists(path):
        return path
    if (hint := near_path(name, Path())) or not re.fullmatch(r"[\w-]*", name):
        raise JanusError(f"{path}: No such file or directory{hint}")
    hint = near_miss(name, shipped)
    raise JanusError(f"{quoted(name)} is no file, nor a spec that Janus ships{hint}")


def _shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SOURCE_ROOT.glob("composer-specs/*.toml"))}


def cores(text: str) -> int:
    if re.fullmatch(r"[0-9]{1,9}", text) and 1 <= int(text) <= _MAX_CORES:
        return int(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to {_MAX_CORES}")


def seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= _MAX_TIMEOUT_SECONDS:
            return float(text)
    raise argparse.ArgumentTypeError(
        f"{text!r} is not a number of seconds above 0 and up to {_MAX_TIMEOUT_SECONDS}"
    )
