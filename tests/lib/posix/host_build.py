"""Runs C on the host with all of lib/posix, under sanitizers."""

import tomllib
from functools import cache

from composer.host.sources import unpacked_source
from composer.paths import SOURCE_ROOT
from tests.support import compile_host_c, run_host_c

HOST = SOURCE_ROOT / "tests/lib/posix/host"
LAYER = SOURCE_ROOT / "lib/posix"
_RECIPE = tomllib.loads((LAYER / "library.toml").read_text())


def compile_as_layer(sources, cflags=()):
    """Into one object."""
    lwip = [f"-isystem{unpacked_source('lwip') / each}" for each in _RECIPE["upstream"]["include"]]
    flags = [*_RECIPE["cflags"], *lwip, "-O0", "-r", "-fno-pie", *cflags]
    include = [LAYER / each for each in _RECIPE["include"]]
    return compile_host_c(sources, include, flags, with_tables=False)


@cache
def layer_object():
    """The layer with its lwIP and its platform. It has no link, unless the program defines one."""
    lwip = [unpacked_source("lwip") / name for name in _RECIPE["upstream"]["sources"]]
    return compile_as_layer([*sorted(HOST.glob("*.c")), *sorted(LAYER.rglob("*.c")), *lwip])


def run_with_layer(*sources, args=(), timeout=120, cflags=()):
    flags = [*cflags, "-D_GNU_SOURCE", "-pthread", str(layer_object())]
    return run_host_c(sources, include=[HOST], cflags=flags, args=args, timeout=timeout)
