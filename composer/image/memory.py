"""How much RAM a system's machine needs."""

from composer.build.program import Program
from composer.plan.quotas import count_ids
from composer.plan.system import System

# The kernel's and the constructor's own needs, and their page and capability tables for others.
_SYSTEM_BYTES = 48 << 20
_BYTES_PER_COMPONENT = 128 << 10
# Their tables and the servers', and the page-table nodes that they keep for an id.
_BYTES_PER_ID = {"components": 2 << 10, "threads": 3 << 10, "regions": 2 << 10, "pairs": 16}
_UNSPLIT_RAM_BYTES = 2815 << 20  # in QEMU's q35
_LOWER_RAM_MIB = 2048
_BYTES_PER_PAGE_RECORD = 16


def memory_mib(system: System, programs: dict[str, Program], image_bytes: int) -> int:
    total = _SYSTEM_BYTES + image_bytes
    ids = count_ids(system.components, system.layout["ID_COUNT_UNIT"])
    total += sum(_BYTES_PER_ID[kind] * count for kind, count in ids.items())
    for name, program in programs.items():
        private = (program.pages["data"] + program.pages["bss"]) * system.layout["PAGE_BYTES"]
        total += system.components[name].settings.memory + private + _BYTES_PER_COMPONENT
    for place in (each for each in system.components.values() if each.is_template):
        total += place.settings.memory + _BYTES_PER_COMPONENT
    total += total // system.layout["PAGE_BYTES"] * _BYTES_PER_PAGE_RECORD
    # A driver's pool is one range, and a larger machine's RAM comes in two: let the upper hold it.
    drivers = [each.settings.memory for each in system.components.values() if "nic" in each.grants]
    is_split = total >= _UNSPLIT_RAM_BYTES and sum(drivers) >> 20 > _LOWER_RAM_MIB // 2
    return -(-total >> 20) + (_LOWER_RAM_MIB if is_split else 0)
