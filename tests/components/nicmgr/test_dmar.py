"""The parts of ACPI's DMAR table that QEMU never writes, on the host."""

import random
import struct

from tests.support import run_host_c

ENDPOINT, BRIDGE, IOAPIC = 1, 2, 3
FUNCTIONS = ["10", "18", "108", "200", "f8", "10018", "10010"]


def scope(kind, bus, *path):
    return bytes([kind, 6 + len(path), 0, 0, 0, bus, *path])


def entry(kind, address, *scopes, flags=0, segment=0):
    rest = bytes(8 if kind == 1 else 0) + b"".join(scopes)
    return struct.pack("<HHBxHQ", kind, 16 + len(rest), flags, segment, address) + rest


TABLE = bytes(12) + b"".join(
    [
        entry(0, 0xA000, scope(ENDPOINT, 0, 3, 0), segment=1),
        entry(0, 0xB000, scope(ENDPOINT, 0, 2, 0), scope(IOAPIC, 0, 31, 0)),
        entry(0, 0xC000, scope(BRIDGE, 0, 1, 0, 1, 0)),
        entry(0, 0xD000, flags=1),
        struct.pack("<HHI", 2, 8, 0),
        entry(1, 0xE000, scope(ENDPOINT, 0, 20, 0), scope(ENDPOINT, 0, 1, 0, 0, 2)),
        entry(1, 0xF000, scope(ENDPOINT, 0, 1, 0, 0, 3), segment=1),
    ]
)


def read(tables):
    sources = ["tests/components/nicmgr/systems/dmar/main.c", "constructor/platform/iommu/dmar.c"]
    stdin = "".join(f"{each.hex()}\n" for each in tables)
    return run_host_c(sources, args=FUNCTIONS, stdin=stdin).splitlines()


def test_scopes_name_a_function_and_what_lies_behind_it():
    assert read([TABLE, TABLE[:12]]) == [
        "b000 d000 c000 c000 d000 a000 0 kept: a0 102 10103",
        "0 " * len(FUNCTIONS) + "kept:",
    ]


def test_no_damaged_table_is_read_past_its_end():
    chance = random.Random(1)
    tables = [TABLE[:size] for size in range(len(TABLE))]
    for _ in range(5000):
        table = bytearray(TABLE)
        for _ in range(chance.randint(1, 3)):
            table[chance.randrange(len(table))] = chance.choice([0, 1, 7, chance.randrange(256)])
        tables.append(table)
    assert len(read(tables)) == len(tables)
