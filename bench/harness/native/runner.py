"""Builds the runner in bench/harness/native, which boots an image on the host's protection keys."""

import functools
import os
import subprocess
import sys
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from composer.build.objects import WARNINGS, Compiler
from composer.errors import JanusError
from composer.files import locked
from composer.host import toolchain
from composer.image.assemble import BuiltSystem, build_image
from composer.paths import SOURCE_ROOT, cache_dir

_FOLDER = SOURCE_ROOT / "bench/harness/native"
_KERNEL = SOURCE_ROOT / "kernel"
_REPLACED = ("console.c", "string.c")
_HARDWARE_FILES = ("boot/constructor.c", "x86/context.c", "x86/paging.c", "x86/trap.c")
_CPU_INFO = Path("/proc/cpuinfo")
_NEEDED_FLAGS = {
    "pku": "this CPU has no protection keys",
    "ospke": "Linux has not enabled this CPU's protection keys",
    "avx": "this CPU has no AVX, which the gates need",
}


def unavailable() -> str | None:
    """Why this host cannot run an image, if it cannot."""
    if os.uname().machine != "x86_64":
        return f"this host is {os.uname().machine}, not x86-64"
    flags = _CPU_INFO.read_text().split()
    for flag, reason in _NEEDED_FLAGS.items():
        if flag not in flags:
            return reason
    trial = subprocess.run([_runner()], capture_output=True, errors="replace", check=False)
    if trial.returncode:
        return f"the runner {trial.stderr.strip() or f'ends with status {trial.returncode}'}"
    return None


def command(system: BuiltSystem) -> list[str]:
    """Boots the system with its console on standard output, and ends with its status."""
    with system.kernel.open("rb") as file:
        table = ELFFile(file).get_section_by_name(".symtab")
        assert isinstance(table, SymbolTableSection)
        symbols = {symbol.name: symbol["st_value"] for symbol in table.iter_symbols()}
    offsets = [symbols[name] - symbols["image_text"] for name in ("gates_page", "image_payload")]
    words = (_runner(), system.image, *offsets, system.memory_mib, system.cores)
    return [str(word) for word in words]


@functools.cache
def _runner() -> Path:
    sources = [
        *sorted(_FOLDER.glob("*.c")),
        *(
            path
            for folder in (_KERNEL, _KERNEL / "memory", _KERNEL / "objects")
            for path in sorted(folder.glob("*.c"))
            if path.name not in _REPLACED
        ),
        *(_KERNEL / name for name in _HARDWARE_FILES),
    ]
    flags = ["-std=gnu11", "-O1", "-ffunction-sections", *WARNINGS, f"-I{SOURCE_ROOT}"]
    flags += (_FOLDER / "compile_flags.txt").read_text().split()
    toolchain.require(toolchain.GCC, toolchain.NINJA)
    with locked(cache_dir()):
        compiler = Compiler()
        runner = compiler.cache / "native/runner"
        objects = compiler.compile(sources, flags, "native")
        # What only a real boot calls is dropped, with the symbols that it needs.
        link = compiler.graph.words([toolchain.GCC, "-Wl,--gc-sections"]) + " $in -o $out"
        compiler.graph.step("link the runner", link, [runner], objects)
        compiler.graph.run()
    return runner


def main(arguments: list[str]) -> None:
    """Becomes the runner, so that `taskset` and `perf record` can stand before it."""
    if len(arguments) != 1:
        sys.exit("usage: python -m bench.harness.native.runner SPEC")
    try:
        if reason := unavailable():
            raise JanusError(reason)
        words = command(build_image(Path(arguments[0])))
    except JanusError as error:
        sys.exit(f"janus: {error}")
    os.execv(words[0], words)


if __name__ == "__main__":
    main(sys.argv[1:])
