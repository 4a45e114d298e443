"""What a machine lacks has a fallback, or is named on the serial port and on the screen."""

import re
import subprocess

import pytest

from composer.run.qemu import counting_arguments
from tests.support import build, run_system
from tests.system.hardware.machines import CD, PROBE, SCREEN, UEFI, make_iso, started

PANIC = "janus: kernel: cannot go on: "
long = pytest.mark.long


def load_directly(folder, arguments):
    """By Multiboot 1, which is quicker where the loader is of no matter."""
    (folder / "image").symlink_to(build(PROBE).image)
    return started(folder, f"-kernel image {arguments}")


@pytest.mark.parametrize(
    ("machine_type", "source"),
    [("q35,pit=off", "HPET"), ("q35,hpet=off", "ACPI timer"), ("pc,hpet=off,acpi=off", "PIT")],
)
def test_each_timer_gives_the_clocks_rate(tmp_path, machine_type, source):
    # The time stamp counter then runs at exactly 1 GHz.
    with load_directly(tmp_path, f"-M {machine_type} {' '.join(counting_arguments())}") as machine:
        khz = int(machine.wait_for(rf"the clock runs at (\d+) kHz, by the {source}")[1])
        assert khz == pytest.approx(1_000_000, rel=1e-4)
        machine.wait_for("ended with status 0")
        assert ("no ACPI tables" in machine.console) == (source == "PIT")


def test_a_machine_with_no_cmos_clock_starts_in_1970(tmp_path):
    with load_directly(tmp_path, "-M microvm,rtc=off,acpi=off -cpu max") as machine:
        assert int(machine.wait_for(r"worked on 1 cores at (\d+)\n")[1]) < 24 * 3600


def test_gates_need_fsgsbase():
    result = run_system(PROBE, cpu="max,-fsgsbase", cores=1)
    assert result.status == 0
    assert "protection keys are off (the gates need FSGSBASE too)" in result.console


def test_a_fault_early_in_boot_is_reported(tmp_path):
    """The image gets an invalid instruction for each `cpuid` that the kernel's C runs."""
    built = build(PROBE)
    image = bytearray(built.image.read_bytes())
    listing = subprocess.check_output(["x86_64-linux-gnu-objdump", "-d", built.kernel], text=True)
    base = int(re.search(r"(?m)^(\w+) <", listing)[1], 16)
    for function in re.findall(r"(?s)<(?:kernel_main|read_leaf|features_)[\w.]*>:.*?\n\n", listing):
        for address in re.findall(r"(\w+):\s+0f a2\s", function):
            image[int(address, 16) - base + 1] = 0x0B
    (tmp_path / "image").write_bytes(image)
    with started(tmp_path, "-kernel image") as machine:
        machine.wait_for(f"{PANIC}an exception that no component caused: exception 0x6 at ")


@long
def test_cores_past_the_limit_are_counted(tmp_path):
    with load_directly(tmp_path, "-M q35 -cpu max -smp 66") as machine:
        machine.wait_for("janus: 64 cores, (?s:.*)past the 64th, or for an APIC id above 254: 2\n")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("-cpu max,-nx", f"{PANIC}this CPU has no no-execute pages"),
        ("-cpu qemu32", f"{PANIC}this CPU has no 64-bit mode"),
        ("-cpu max,-apic", f"{PANIC}this CPU has no local APIC"),
        ("-cpu max,-tsc", f"{PANIC}this CPU has no time stamp counter"),
        ("-M pc,hpet=off,pit=off,acpi=off", f"{PANIC}the clock's rate is unknown"),
        ("-m 3", f"{PANIC}too little memory to boot"),
        ("-m 12", "janus: cannot build [^:]+: the machine's memory, or its own, is too small"),
    ],
)
def test_a_lack_is_named_on_the_serial_port(tmp_path, arguments, said):
    with load_directly(tmp_path, arguments) as machine:
        machine.wait_for(said)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("-cpu max,-nx", "this CPU has no no-execute pages"),
        pytest.param("-cpu qemu32", "this CPU has no 64-bit mode", marks=long),
        pytest.param(f"{UEFI} -m 256 -cpu max,-nx", "this CPU has no no-execute", marks=long),
    ],
)
def test_an_early_failure_reaches_the_screen(tmp_path, arguments, reason):
    make_iso(tmp_path)
    with started(tmp_path, f"{CD} {SCREEN} {arguments}", has_serial=False) as machine:
        assert machine.wait_for_screen(PANIC + reason)[0].startswith(PANIC)


@long
def test_a_late_panic_reaches_both_and_the_machine_stays_on(tmp_path):
    make_iso(tmp_path, image=build("composer-specs/memcached.toml").image)
    arguments = f"{UEFI} {CD} {SCREEN} -cpu max -m 512 -netdev hubport,id=n,hubid=0"
    with started(tmp_path, f"{arguments} -device e1000,netdev=n,romfile=") as machine:
        machine.wait_for(r"\[tenant\] .*\n")
        uncorrected = "mce 0 1 0xb200000000000000 0x5 0 0"
        machine.command("human-monitor-command", **{"command-line": uncorrected})
        said = f"{PANIC}an exception that no component caused: exception 0x12 at "
        machine.wait_for(said)
        assert re.search(r"janus: \d+ core", "".join(machine.wait_for_screen(said))) is None
        assert machine.command("query-status")["running"]
