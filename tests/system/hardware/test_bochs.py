"""PCID, x2APIC and TSC-deadline, in an emulator that has them and faults on their misuse."""

import subprocess

import pytest

from tests.support import build
from tests.system.hardware.machines import PATIENCE, PROBE, make_iso

pytestmark = pytest.mark.long

CONFIGURATION = """\
memory: guest=256, host=256
cpu: model={model}, count=2, ips=20000000, reset_on_triple_fault=0, ignore_bad_msrs=0
romimage: file=/usr/share/bochs/BIOS-bochs-latest
vgaromimage: file=/usr/share/bochs/VGABIOS-lgpl-latest
ata0-master: type=cdrom, path=janus.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=serial
display_library: term
sound: driver=dummy
speaker: enabled=0
log: log
panic: action=fatal
"""
STALE = "tests/constructor/memory/stale.toml"
HASWELL = "corei7_haswell_4770"
ALL = "PCID, x2APIC, TSC-deadline timer"


@pytest.mark.parametrize(
    ("spec", "model", "options", "uses"),
    [
        # Bochs 2.7 faults on the kernel's own pages once PKRU denies writes under key 0.
        (PROBE, "tigerlake", "mpk=off x2apic=on", ALL),
        (PROBE, HASWELL, "pcid=off", "no PCID, xAPIC, TSC-deadline timer"),
        (PROBE, HASWELL, "tsc-deadline=off x2apic=on", "PCID, x2APIC, countdown timer"),
        ("tests/system/cores/warden.toml", HASWELL, "x2apic=on", ALL),
        (STALE, HASWELL, "x2apic=on", ALL),
    ],
    ids=["all", "xapic", "countdown", "revocation", "shootdown"],
)
def test_it_works_and_powers_off(tmp_path, spec, model, options, uses):
    make_iso(tmp_path, f"poweroff=0 {options}", build(spec).image)
    (tmp_path / "bochsrc").write_text(CONFIGURATION.format(model=model))
    (tmp_path / "commands").write_text("continue\n")
    done = subprocess.run(
        ["env", "TERM=dumb", "bochs-bin", "-q", "-f", "bochsrc", "-rc", "commands"],
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=2 * PATIENCE,
        check=False,
    )
    console = (tmp_path / "serial").read_text(errors="replace")
    assert "janus: 2 cores, " in console
    assert f" MiB free, {uses}\n" in console
    assert "janus: the system has ended with status 0" in console
    assert b"ACPI control: soft power off" in done.stdout + done.stderr
    if spec == STALE:
        assert "stale: unmap=0 protect=0 move=0 server=0" in console
        assert "interrupts=0" in console
