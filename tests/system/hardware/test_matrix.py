"""The ISO on many machines. Each value of each choice is in at least one row."""

import re
import time
from dataclasses import dataclass

import pytest

from tests.support import build
from tests.system.hardware.machines import CD, DISK, PROBE, SCREEN, UEFI, USB, make_iso, started

PRINTABLE = "".join(map(chr, range(ord("!"), ord("~") + 1)))
LAST_LINE = "janus: the system has ended with status 0"
# APIC ids 0 and 5 run; 1, 2, 4 and 6 are listed, and disabled.
SPARSE = "-smp 1,sockets=2,cores=3,maxcpus=6"
SPARSE += " -device max-x86_64-cpu,socket-id=1,core-id=1,thread-id=0"
PAST_4_GIB = "max-ram-below-4g=128M"
FINE_SCREEN = "-device VGA,xres=2560,yres=1440"


@dataclass(frozen=True)
class Row:
    machine: str
    mib: int
    cores: int = 1
    clock: str = "the HPET"
    keys: str = "on"
    options: str = ""


NO_KEYS = "off (this CPU has none)"
QUICK = {
    "bios-disk-pc": Row(
        f"{DISK} {SCREEN} -M pc,hpet=off,pit=off,{PAST_4_GIB} -cpu max,-pdpe1gb {SPARSE}",
        mib=512,
        cores=2,
        clock="the ACPI timer",
    ),
}
LONG = {
    "bios-cd-q35": Row(
        f"{CD} -M q35 -cpu max -smp 8", 6144, 8, keys="off (mpk=off)", options="mpk=off"
    ),
    "bios-usb-small": Row(f"{USB} {SCREEN} -M pc -cpu core2duo", 32, keys=NO_KEYS),
    "bios-cd-amd": Row(f"{CD} -M q35,pit=off -cpu EPYC -smp 3", 3000, 3, keys=NO_KEYS),
    "uefi-usb-q35": Row(f"{UEFI} {USB} {SCREEN} -M q35,{PAST_4_GIB} -cpu max {SPARSE}", 1024, 2),
    "uefi-disk-pc": Row(
        f"{UEFI} {DISK} -M pc,hpet=off -cpu max,-avx,-avx2 -smp 2",
        mib=4096,
        cores=2,
        clock="the ACPI timer",
        keys="off (the gates need AVX too)",
    ),
    "uefi-cd-fine": Row(f"{UEFI} {CD} {FINE_SCREEN} -M q35 -cpu Skylake-Server", 256),
    "uefi-cd-ramfb": Row(f"{UEFI} {CD} -device ramfb -M q35 -cpu qemu64", 256, keys=NO_KEYS),
}
ROWS = [pytest.param(row, id=name) for name, row in QUICK.items()]
ROWS += [pytest.param(row, id=name, marks=pytest.mark.long) for name, row in LONG.items()]


def check_screen(rows):
    """It has scrolled, wrapped a long line if need be, and kept nothing of the loader's."""
    numbered = [int(found[1]) for row in rows if (found := re.match(r"\[probe\] (\d+) *$", row))]
    assert numbered == list(range(100 - len(numbered), 100))
    assert len(numbered) >= len(rows) - 5
    assert f"[probe] {PRINTABLE} " in "".join(rows)
    assert rows[-3].startswith("[probe] ?       worked on ")
    assert [row.rstrip() for row in rows[-2:]] == [LAST_LINE, ""]


@pytest.mark.parametrize("row", ROWS)
def test_it_boots_works_and_powers_off(tmp_path, row):
    make_iso(tmp_path, f"poweroff=0 {row.options}")
    before = time.time()
    with started(tmp_path, f"{row.machine} -m {row.mib}") as machine:
        machine.wait_for(LAST_LINE)
        machine.wait_for_power_off()
        if re.search("vga|VGA|ramfb", row.machine):
            check_screen(machine.wait_for_screen(LAST_LINE))

        cores, mib = map(int, machine.wait_for(r"janus: (\d+) cores?, (\d+) MiB free").groups())
        assert cores == row.cores
        assert row.mib - 32 - row.mib // 400 < mib < row.mib
        assert f" kHz, by {row.clock}" in machine.console
        assert f"janus: protection keys are {row.keys}: " in machine.console
        assert not re.search("left out|ignored|not found", machine.console)
        date = machine.wait_for(rf"worked on {row.cores} cores at (\d+)")
        assert before - 2 <= int(date[1]) <= time.time() + 2


def test_uefi_with_no_serial_port_and_an_image_that_must_move(tmp_path):
    # This firmware keeps RAM from 8 MiB on, and a loader takes the whole file.
    image = tmp_path / "large.img"
    image.write_bytes(build(PROBE).image.read_bytes() + bytes(8 << 20))
    make_iso(tmp_path, image=image)
    arguments = f"{UEFI} {CD} {SCREEN} -M q35 -cpu max -smp 2 -m 256"
    with started(tmp_path, arguments, has_serial=False) as machine:
        machine.wait_for_power_off()
        rows = machine.wait_for_screen(LAST_LINE)
        check_screen(rows)
        assert "worked on 2 cores" in rows[-3]
        assert machine.memory(1 << 20, 32) != image.read_bytes()[:32]
