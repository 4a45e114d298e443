"""Inheritance, and what a thread keeps over a switch: on one core, and across several."""

import pytest

from tests.components.sched.realtime.consoles import console_of, figures, passed


@pytest.mark.parametrize("cores", [1, 3])
def test_inversion_is_bounded_through_two_locks(mpk, cores):
    waited = figures(console_of("chain.toml", mpk, cores=cores), "chain")["waited"]
    # Two critical sections of 2 ms. The spinners would have taken 70 ms.
    assert 4000 <= waited < 20_000 if cores > 1 else 4000 <= waited < 4100


@pytest.mark.parametrize("cores", [1, 2])
def test_vectors_tls_and_errno_survive_every_switch(mpk, cores):
    assert figures(console_of("keeper.toml", mpk, cores=cores), "keeper")["preemptions"] > 0


@pytest.mark.parametrize("cores", [1, 2])
def test_lending_cannot_be_abused(mpk, cores):
    assert len(passed(console_of("lender.toml", mpk, cores=cores))) == 2
