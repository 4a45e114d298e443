"""Cycles on the host's own protection keys, with Linux's counterparts on the same CPU."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from bench.harness import catalog
from bench.harness.linux.program import linux_memcached, linux_program
from bench.harness.native import runner as native_runner
from bench.harness.native.alternation import ROUNDS
from bench.harness.native.contest import Contest, Image, hold
from bench.harness.native.runner import unavailable
from bench.harness.results import FLOOR, Result
from composer.image.assemble import build_image

__all__ = ["measure", "unavailable"]

_FLOOR_SPEC = catalog.FOLDER / "floor/floor.toml"
_IN_USER_MODE = re.compile(
    r"call|yield|l4-c[12]|(channel|mutex|semaphore|aggregate|multiget)(-.*)?"
)


def measure(names: Collection[str], rounds: int = ROUNDS) -> list[Result]:
    """Those of `names` that never enter the kernel, then the floor and Linux's `getppid`."""
    names = [name for name in names if _IN_USER_MODE.fullmatch(name)]
    return hold(prepare(names), rounds) if names else []


def prepare(names: Collection[str]) -> Contest:
    images = [
        image_of(spec, [name for name, each in catalog.SPECS.items() if each == spec])
        for spec in catalog.specs_for(names)
    ]
    needs_memcached = any(name in catalog.LOOKUPS_IN_MEMCACHED for name in names)
    memcached = str(linux_memcached()) if needs_memcached else None
    return Contest(names, images, image_of(_FLOOR_SPEC, [FLOOR]), str(linux_program()), memcached)


def image_of(spec: Path, names: Sequence[str]) -> Image:
    return Image(spec.name, native_runner.command(build_image(spec)), names)
