"""Builds Linux's side of the benchmarks, with the flags that Janus's side is really built with.

The programs are static, and run in the Linux guest and on the host.
"""

import functools
from collections.abc import Sequence
from pathlib import Path

from bench.harness.catalog import FOLDER, SOCKETS_SPEC, TENANTS_SPEC
from composer.build.objects import WARNINGS, Compiler
from composer.files import locked
from composer.host import toolchain
from composer.host.packages import unpacked_packages
from composer.host.sources import unpacked_source
from composer.image.assemble import compile_commands
from composer.paths import SOURCE_ROOT, cache_dir
from composer.plan.system import read_system

# The flags that shape the code, and record how. The others name Janus's headers and symbols.
_SHAPING = ("-std=", "-O", "-g", "-f", "-m", "--param")
# Without TLS, SASL, extstore and the proxy, which Janus's lacks too.
_MEMCACHED_FILES = (
    *("assoc", "authfile", "base64", "bipbuffer", "cache", "crawler", "daemon", "hash", "items"),
    *("itoa_ljust", "jenkins_hash", "logger", "memcached", "murmur3_hash", "proto_bin"),
    *("proto_text", "restart", "slab_automove", "slabs", "stats_prefix", "thread", "util"),
)


@functools.cache
def linux_program() -> Path:
    """bench/harness/linux/main.c has its arguments."""
    sources = sorted([*FOLDER.glob("harness/linux/*.c"), *FOLDER.glob("*/linux.c")])
    flags = [*WARNINGS, "-D_GNU_SOURCE", f"-I{SOURCE_ROOT}"]
    return _build("linux-bench", "aggregating", sources, flags)


@functools.cache
def linux_memcached() -> Path:
    libevent = unpacked_packages(("libevent-dev",)) / "usr"
    with locked(cache_dir()):
        upstream = unpacked_source("memcached")
    sources = [upstream / f"{name}.c" for name in _MEMCACHED_FILES]
    sources += upstream.glob("slabs_mover.c")  # which 1.6.18 has in slabs.c
    flags = ["-w", "-include", "config.h", f"-I{FOLDER / 'memcached/linux'}"]
    flags += [f"-I{upstream}", f"-I{SOURCE_ROOT}", f"-I{libevent / 'include'}"]
    archive = libevent / "lib/x86_64-linux-gnu/libevent_core.a"
    return _build("linux-memcached", "memcached", sources, flags, [archive])


@functools.cache
def linux_echo() -> Path:
    return _build(
        "linux-echo", "echo", [FOLDER / "sockets/echo/echo.c"], WARNINGS, spec=SOCKETS_SPEC
    )


def _build(
    name: str,
    twin: str,
    sources: Sequence[Path],
    flags: Sequence[str],
    archives: Sequence[Path] = (),
    spec: Path = TENANTS_SPEC,
) -> Path:
    """`twin` is the component of the spec whose flags it gets."""
    recipe = read_system(spec).components[twin].recipe
    assert recipe
    command = dict(compile_commands([spec]))[recipe.sources[0]]
    cflags = _shaping([*command, *(recipe.upstream.cflags if recipe.upstream else ())])
    toolchain.require(toolchain.GCC, toolchain.NINJA)
    with locked(cache_dir()):
        compiler = Compiler()
        program = compiler.cache / "bench" / name
        objects = compiler.compile(sources, [*cflags, *flags], name)
        link = compiler.graph.words(
            [toolchain.GCC, *_shaping(recipe.ldflags), "-g", "-w", "-static-pie", "-pthread"]
        )
        # A static glibc warns that looking up a name may need shared libraries. Ours need none.
        link += " -Wl,--gc-sections,--no-warnings $in -o $out"
        compiler.graph.step(f"link {name}", link, [program], [*objects, *archives])
        compiler.graph.run()
    return program


def _shaping(flags: Sequence[str]) -> list[str]:
    return [flag for flag in flags if flag.startswith(_SHAPING)]
