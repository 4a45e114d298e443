"""Messages and locks on cores that really run at once. The programs check each one's number."""

import re

import pytest

from tests.support import run_system, variant

MILLION = 1_000_000
SIZES = [
    (2, 8000),
    (8, 8000),
    pytest.param(2, MILLION, marks=pytest.mark.long),
    pytest.param(8, MILLION, marks=pytest.mark.long),
]


def run(name, folder, mpk, cores, amount, **changes):
    changes |= {"[0, 1]": str(list(range(cores))), "8000": str(amount)}
    result = run_system(variant(f"tests/lib/patina/{name}", folder, changes), mpk=mpk, timeout=900)
    assert result.status == 0
    return result.console


@pytest.mark.parametrize(("cores", "amount"), SIZES)
def test_messages_between_components(tmp_path, mpk, cores, amount):
    console = run("relay.toml", tmp_path, mpk, cores, amount, **{"= 2": f"= {cores}"})
    received = sorted(re.findall(r"received (\d+) on core (\d+)", console))
    assert received == [(str(amount // cores), str(core)) for core in range(cores)]


@pytest.mark.parametrize(("cores", "amount"), SIZES)
def test_locks_and_a_shared_channel(tmp_path, mpk, cores, amount):
    console = run("crowd.toml", tmp_path, mpk, cores, amount)
    assert f"handed over {amount}\n" in console
    assert f"arrived {amount}\n" in console
