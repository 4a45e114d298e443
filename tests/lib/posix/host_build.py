"""Runs C on the host with all of lib/posix, under sanitizers."""

import tomllib
from functools import cache

from composer.host.sources import unpacked_source
from composer.paths import SOURCE_ROOT
from tests.support import compile_host_c, run_host_c

HOST = SOURCE_ROOT / "tests/lib/posix/host"
_LAYER = SOURCE_ROOT / "lib/posix"


@cache
def layer_object():
    """The layer with its lwIP and its platform. It has no link, unless the program defines one."""
    recipe = tomllib.loads((_LAYER / "library.toml").read_text())
    lwip, upstream = unpacked_source("lwip"), recipe["upstream"]
    sources = [*sorted(HOST.glob("*.c")), *sorted(_LAYER.rglob("*.c"))]
    sources += [lwip / name for name in upstream["sources"]]
    flags = [*recipe["cflags"], *(f"-isystem{lwip / each}" for each in upstream["include"])]
    include = [_LAYER / each for each in recipe["include"]]
    return compile_host_c(sources, include, [*flags, "-O0", "-r", "-fno-pie"], with_tables=False)


def run_with_layer(*sources, args=(), timeout=120, cflags=()):
    flags = [*cflags, "-D_GNU_SOURCE", "-pthread", str(layer_object())]
    return run_host_c(sources, include=[HOST], cflags=flags, args=args, timeout=timeout)
