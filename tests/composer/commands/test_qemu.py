"""The launcher by itself, on a guest that can end in ways that the kernel should not."""

import struct
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from composer.errors import JanusError
from composer.run import qemu
from composer.run.qemu import accelerator as qemu_accelerator
from composer.run.qemu.accelerator import choose_accelerator, emulator
from composer.run.qemu.network import user_network


def bare_machine(image, *defines):
    source = Path(__file__).with_name("bare_guest.asm")
    subprocess.run(["nasm", "-fbin", *defines, source, "-o", image], check=True)
    return qemu.Machine(image, memory_mib=32, accelerator=emulator("a test asks"))


def run(machine):
    with qemu.start(machine) as guest:
        console = guest.console.read().decode()
        return guest.wait(), console


@pytest.mark.parametrize("status", [0, 1, 128, 255])
def test_all_eight_bits_of_the_status_arrive(tmp_path, status):
    assert run(bare_machine(tmp_path / "image", f"-DSTATUS={status}"))[0] == status


def test_the_images_name_stays_out_of_the_boot_options(tmp_path):
    machine = bare_machine(tmp_path / "a,b mpk=off c", "-DSTATUS=0")
    assert run(machine)[1].split()[1:] == ["exit=qemu"]
    assert run(replace(machine, mpk=False))[1].split()[1:] == ["exit=qemu", "mpk=off"]


def test_reset_is_an_error(tmp_path):
    with pytest.raises(JanusError, match=r"before the system gave a status: .* triple fault"):
        run(bare_machine(tmp_path / "image"))


def test_qemus_own_complaint_is_passed_on(tmp_path):
    machine = replace(bare_machine(tmp_path / "image"), accelerator=emulator("", cpu="abacus"))
    with pytest.raises(JanusError, match="abacus"):
        run(machine)


def test_machine_with_every_option_boots(tmp_path):
    machine = bare_machine(tmp_path / "image", "-DSTATUS=7")
    assert run(replace(machine, cores=2, network=user_network([]), icount=True))[0] == 7


PKU = 1 << 3


@pytest.mark.parametrize(
    ("entries", "name"),
    [
        ([(1, 0, 0), (7, 0, PKU)], "kvm"),
        ([(1, 0, PKU), (7, 0, 0xFFFFFFFF ^ PKU), (7, 1, PKU)], "tcg"),
        ([], "tcg"),
    ],
)
def test_kvm_is_chosen_only_if_its_guests_get_keys(monkeypatch, entries, name):
    table = struct.pack("II", len(entries), 0)
    for leaf, subleaf, ecx in entries:
        table += struct.pack("10I", leaf, subleaf, 1, PKU, PKU, ecx, PKU, 0, 0, 0)
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    monkeypatch.setattr(qemu_accelerator, "_supported_cpuid", lambda: table)
    assert choose_accelerator().name == name


def test_hosts_without_kvm_get_the_emulator_and_the_reason(monkeypatch, tmp_path):
    monkeypatch.setattr(qemu_accelerator, "_KVM_DEVICE", str(tmp_path / "absent"))
    for machine, reason in [("x86_64", "No such file"), ("aarch64", "aarch64, not x86-64")]:
        monkeypatch.setattr("platform.machine", lambda machine=machine: machine)
        chosen = choose_accelerator()
        assert (chosen.name, chosen.cpu) == ("tcg", "max")
        assert reason in chosen.reason
