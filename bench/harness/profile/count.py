"""Internal: says where a system's instructions go, by function and by instruction.

    python -m bench.harness.profile.count SPEC OPERATIONS [--no-mpk] [--listing]

That profiles a whole run that repeats an operation so many times. For a server, give a Profiler's
`arguments` and `descriptors` to the machine, and report the difference of two `counts()`.
"""

import argparse
import mmap
import os
import struct
import sys
from collections import Counter
from itertools import takewhile
from pathlib import Path

from bench.harness.profile.report import Counts, report
from composer.errors import JanusError
from composer.files import locked
from composer.host import toolchain
from composer.image.assemble import build_image
from composer.paths import SOURCE_ROOT, cache_dir
from composer.run import qemu
from composer.run.qemu.accelerator import emulator

_PLUGIN_SOURCE = SOURCE_ROOT / "bench/harness/profile/plugin.c"
_TALLY = struct.Struct("<QQB15s")
_MAX_TALLIES = 1 << 24
_TOLERANCE = 0.08


class Profiler:
    def __init__(self) -> None:
        self._file = open(os.memfd_create("tallies"), "r+b")  # noqa: SIM115
        self._file.truncate(_MAX_TALLIES * _TALLY.size)
        plugin = str(_build_plugin()).replace(",", ",,")
        self.arguments = ("-plugin", f"file={plugin},fd={self._file.fileno()}")
        self.descriptors = (self._file.fileno(),)

    def counts(self) -> Counts:
        """How often each instruction has run so far."""
        counts: Counts = Counter()
        with mmap.mmap(self._file.fileno(), 0) as tallies:
            each = (_TALLY.unpack_from(tallies, i * _TALLY.size) for i in range(_MAX_TALLIES))
            for address, count, size, code in takewhile(lambda tally: tally[2], each):
                counts[address, code[:size]] += count
        return counts

    def close(self) -> None:
        self._file.close()


def _build_plugin() -> Path:
    plugin = cache_dir() / "profile" / "plugin.so"
    with locked(plugin.parent):
        if not plugin.exists() or plugin.stat().st_mtime < _PLUGIN_SOURCE.stat().st_mtime:
            flags = ["-O2", "-shared", "-fPIC", str(_PLUGIN_SOURCE), "-o", str(plugin)]
            if (built := toolchain.run(["gcc", *flags])).returncode:
                raise JanusError(f"cannot build the profiler's plugin:\n{built.stderr}")
    return plugin


def _in_every_operation(counts: Counts, operations: int) -> Counts:
    """Leaves out the boot's loops, whose counts are no multiples of the operations."""
    kept: Counts = Counter()
    for instruction, count in counts.items():
        times = round(count / operations)
        if abs(count / operations - times) <= _TOLERANCE:
            kept[instruction] = times * operations
    return kept


def _main() -> None:
    parser = argparse.ArgumentParser(description="Profiles a system that repeats one operation.")
    parser.add_argument("spec", type=Path)
    parser.add_argument("operations", type=int, help="how often the system repeats it")
    parser.add_argument("--no-mpk", action="store_true")
    parser.add_argument("--listing", action="store_true", help="show each instruction too")
    options = parser.parse_args()
    built, profiler = build_image(options.spec), Profiler()
    machine = qemu.Machine(
        built.image,
        built.memory_mib,
        emulator("it counts instructions", "max"),
        mpk=not options.no_mpk,
        icount=True,
        extra_arguments=profiler.arguments,
        extra_descriptors=profiler.descriptors,
    )
    with qemu.start(machine) as guest:
        sys.stderr.buffer.write(guest.console.read())
        guest.wait()
    counts = _in_every_operation(profiler.counts(), options.operations)
    print(report(counts, built, options.operations, listing=options.listing))


if __name__ == "__main__":
    _main()
