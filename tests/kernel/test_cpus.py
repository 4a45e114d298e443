"""One image uses gates where it can, and otherwise page tables, and says which and why."""

import pytest

from tests.support import run_system

SPEC = "tests/kernel/portable.toml"


def test_with_keys_it_uses_gates():
    result = run_system(SPEC, cpu="max", icount=True)
    assert "janus: protection keys are on: " in result.console
    assert "] 0 of 100 calls went through the kernel" in result.console
    assert result.status == 0


@pytest.mark.parametrize(
    ("cpu", "mpk", "reason"),
    [
        ("max", False, "mpk=off"),
        ("max,-pku", True, "this CPU has none"),
        ("qemu64", True, "this CPU has none"),
        ("max,-avx,-avx2", True, "the gates need AVX too"),
    ],
)
def test_otherwise_it_uses_page_tables(cpu, mpk, reason):
    result = run_system(SPEC, cpu=cpu, mpk=mpk, icount=True)
    said = f"janus: protection keys are off ({reason}): each component has its own page table"
    assert said in result.console
    assert "] 100 of 100 calls went through the kernel" in result.console
    assert result.status == 0
