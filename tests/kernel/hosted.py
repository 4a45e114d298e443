"""Builds the kernel's own files for the host, under sanitizers, with host/hardware.h."""

import platform
from pathlib import Path

import pytest

from tests.support import ROOT

HOST = Path("tests/kernel/host")
KERNEL_FILES = [
    *(
        path.relative_to(ROOT)
        for folder in ("kernel", "kernel/memory", "kernel/objects")
        for path in sorted((ROOT / folder).glob("*.c"))
    ),
    *(Path("kernel/x86", name) for name in ("context.c", "paging.c", "trap.c")),
]
# The host has its own console and string functions.
_REPLACED = ("console.c", "string.c")
_WORLD = (
    "hardware.c",
    "world.c",
    "entries.c",
    "other_core.c",
    "flat_world.c",
    "ledger.c",
    "tlb_model.c",
)
# As in the real build: the kernel clears vector registers without telling the compiler.
CFLAGS = ["-mgeneral-regs-only", "-Werror=unused-function"]

needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it runs x86-64 code")


def sources(*test_files):
    kernel = [path for path in KERNEL_FILES if path.name not in _REPLACED]
    return kernel + [HOST / name for name in (*_WORLD, *test_files)]
