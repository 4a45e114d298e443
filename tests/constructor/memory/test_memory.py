"""Giving memory back, in booted systems on two parallel cores."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from composer.build import kernel_steps
from composer.image.assemble import build_image
from tests.components.sched.realtime.consoles import passed
from tests.support import ROOT, build, run_system, variant

HERE = Path(__file__).parent
CASES = [
    name
    for source in (HERE / "bookkeeper").glob("*.c")
    for name in re.findall(r"CASE\((\w+)\)", source.read_text())
]
# Enough for the twelve lodgers, or for six and the giant.
MACHINE_MIB = 88


def keep_books(spec, **options):
    result = run_system(spec, built=replace(build(spec), memory_mib=MACHINE_MIB), **options)
    assert result.status == 0
    return passed(result.console)


def run_case(name, folder, timeout):
    """For the constructor's mutants."""
    spec = variant(HERE / "books.toml", folder, {"seed = 1": f'seed = 1, only = "{name}"'})
    assert keep_books(spec, timeout=timeout) == [name]


def test_all_that_is_given_back_can_be_used_again(mpk):
    assert sorted(keep_books(HERE / "books.toml", mpk=mpk, timeout=240)) == sorted(CASES)


def stale_rounds(result):
    assert result.status == 0
    line = re.search(r"stale: (.*)", result.console)[1]
    return {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", line)}


def test_no_tlb_stays_stale_and_other_spaces_cores_are_left_alone(mpk):
    result = run_system(HERE / "stale.toml", mpk=mpk, timeout=120)
    assert stale_rounds(result) == {"unmap": 0, "protect": 0, "move": 0, "server": 0}
    assert "[onlooker] interrupts=0" in result.console


def with_kernel_changed(old, new, folder, monkeypatch):
    shutil.copytree(ROOT / "kernel", folder / "kernel")
    for name in ("gates", "lib"):
        (folder / name).symlink_to(ROOT / name)
    source = folder / "kernel/cores.c"
    assert source.read_text().count(old) == 1
    source.write_text(source.read_text().replace(old, new))
    monkeypatch.setattr(kernel_steps, "SOURCE_ROOT", folder)
    return build_image(variant(HERE / "stale.toml", folder, {}))


@pytest.mark.long
def test_each_change_leaves_a_stale_entry_without_the_shootdown(tmp_path, monkeypatch):
    asks = "!must_interrupt(&cores[i]->cpu, &self->change)"
    built = with_kernel_changed(asks, f"{asks} || cores[i] != self", tmp_path, monkeypatch)
    for mpk in (True, False):
        assert all(stale_rounds(run_system(HERE / "stale.toml", built=built, mpk=mpk)).values())


@pytest.mark.long
def test_the_onlooker_notices_a_kernel_that_interrupts_every_core(tmp_path, monkeypatch):
    asks = "!must_interrupt(&cores[i]->cpu, &self->change)"
    built = with_kernel_changed(asks, f"{asks} && false", tmp_path, monkeypatch)
    console = run_system(HERE / "stale.toml", built=built).console
    assert int(re.search(r"interrupts=(\d+)", console)[1]) >= 100
