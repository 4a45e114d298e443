"""Builds bench/linux, which runs in the Linux guest and on the host."""

from pathlib import Path

from composer import toolchain
from composer.bench.catalog import FOLDER
from composer.errors import JanusError
from composer.files import locked, replacing, unique_name
from composer.paths import SOURCE_ROOT, cache_dir

_FLAGS = ("-std=gnu11", "-O2", "-Wall", "-Wextra", "-D_GNU_SOURCE", "-flto", "-static", "-pthread")


def linux_program() -> Path:
    """A static x86-64 program. bench/linux/main.c has its arguments."""
    sources = sorted((FOLDER / "linux").glob("*.c"))
    inputs = [*sources, *sorted((FOLDER / "linux").glob("*.h")), *sorted(FOLDER.glob("*.h"))]
    inputs += sorted(SOURCE_ROOT.glob("components/aggregating-tenant/aggregate.*"))
    name = unique_name("linux-bench", *_FLAGS, *(path.read_text() for path in inputs))
    program = cache_dir() / "bench" / name
    with locked(program.parent):
        if not program.exists():
            with replacing(program) as output:
                files = [*map(str, sources), "-o", str(output)]
                built = toolchain.run([toolchain.GCC, *_FLAGS, f"-I{SOURCE_ROOT}", *files])
                if built.returncode:
                    raise JanusError(f"cannot build the benchmarks for Linux:\n{built.stderr}")
    return program
