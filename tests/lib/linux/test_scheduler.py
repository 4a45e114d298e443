"""The library OS's scheduler, on the host."""

from pathlib import Path

from tests.support import run_host_c

HERE = Path(__file__).parent


def test_a_task_behind_a_real_time_one_gets_a_turn_on_a_core_that_never_idles():
    assert run_host_c([HERE / "host/scheduler.c"], ["lib/include"]) == "turns: 1\n"
