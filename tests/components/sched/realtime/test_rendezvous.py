"""L4-style IPC."""

import pytest

from tests.components.sched.realtime.consoles import console_of, passed


@pytest.mark.parametrize("cores", [1, 2])
def test_rendezvous(mpk, cores):
    console = console_of("rendezvous.toml", mpk, cores=cores)
    assert len(passed(console)) == 11
    assert console.count("[answerer] the server thread is destroyed") == 2
    assert "[behind] a second server thread is refused" in console
