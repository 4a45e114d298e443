"""`janus run --icount`: what a system measures is a count of instructions, and repeats."""

import re
from pathlib import Path

from composer.run.qemu import Machine
from composer.run.qemu.clock import COUNTING_EMULATOR, describe_clock, on_instruction_clock
from tests.support import run_janus

SPEC = Path(__file__).with_name("stopwatch.toml")


def test_an_instruction_takes_a_nanosecond_in_every_run():
    # The guest sleeps for 300 s, so this also shows that idle time is skipped.
    first, second = (run_janus("run", SPEC, "--icount", "--timeout=120") for _ in range(2))
    assert first.returncode == 0, first.stderr
    assert first.stdout == second.stdout
    assert abs(int(re.search(r"instructions take (\d+) ns", first.stdout)[1]) - 1_000_000) <= 1
    assert "vary" not in first.stderr


def test_several_cores_get_a_remark():
    done = run_janus("run", SPEC, "--icount", "--cores=2", "--timeout=120")
    assert done.returncode == 0
    assert "figures may vary: the cores take turns" in done.stderr


def test_clients_keep_idle_time_on_the_hosts_clock():
    machine = Machine(Path("image"), 64, COUNTING_EMULATOR, network="user")
    assert not on_instruction_clock(machine, has_clients=True).skips_idle_time
    assert "published ports" in list(describe_clock(machine, has_clients=True))[-1]
