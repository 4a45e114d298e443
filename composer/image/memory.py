"""How much RAM a system's machine needs."""

from composer.build.program import Program
from composer.plan.system import System

# The kernel's and the constructor's own needs, and their page and capability tables for others.
_SYSTEM_BYTES = 48 << 20
_BYTES_PER_COMPONENT = 128 << 10
_UNSPLIT_RAM_BYTES = 2815 << 20  # in QEMU's q35
_LOWER_RAM_MIB = 2048


def memory_mib(system: System, programs: dict[str, Program], image_bytes: int) -> int:
    total = _SYSTEM_BYTES + image_bytes
    for name, program in programs.items():
        private = (program.pages["data"] + program.pages["bss"]) * system.layout["PAGE_BYTES"]
        total += system.components[name].settings.memory + private + _BYTES_PER_COMPONENT
    # A pool is one range, and a larger machine's RAM comes in two: let the upper one hold all.
    return -(-total >> 20) + (_LOWER_RAM_MIB if total >= _UNSPLIT_RAM_BYTES else 0)
