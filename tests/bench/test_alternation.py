"""Fast alternation, on sides that need no protection keys. None of this asserts a speed."""

import os
import random
import re
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import pytest

from bench.harness.linux import program as building
from bench.harness.linux.program import linux_memcached, linux_program
from bench.harness.native.alternation import Turn, alternate, figure, on_one_cpu, ratio, side
from bench.harness.native.contest import memcached_at_socket
from composer.errors import JanusError
from tests.support import build

on_x86 = pytest.mark.skipif(os.uname().machine != "x86_64", reason="they are built for x86-64")


def states_of_threads(name):
    for task in Path("/proc/thread-self/children").read_text().split():
        if Path(f"/proc/{task}/cmdline").read_text().endswith(f"\0{name}\0"):
            for stat in Path(f"/proc/{task}/task").glob("*/stat"):
                yield stat.read_text().rpartition(") ")[2][0]


@pytest.mark.parametrize("seed", range(5))
def test_spells_and_spikes_leave_a_ratio_alone(seed):
    dice = random.Random(seed)
    spells = [dice.uniform(1, 3) for _ in range(20)]

    def turns(cost):
        spikes = [1] * 9 + [50]
        return [Turn(cost * s * dice.choice(spikes), 0, 0) for s in spells for _ in range(50)]

    ours, floor = turns(170), turns(100)
    assert ratio(ours, floor) == 1.7
    assert figure("", "", ours).median == round(median(turn.typical for turn in ours))


def test_a_counter_that_does_not_move_gives_no_ratio():
    with pytest.raises(JanusError, match="too coarse"):
        ratio([Turn(5, 5, 5)] * 3, [Turn(0, 0, 0), Turn(-1, 0, 0), Turn(1, 1, 1)])


@on_x86
@pytest.mark.parametrize("name", ["yield", "mutex", "channel", "aggregate-5", "multiget-5"])
def test_sides_take_turns_and_rest_between_them(name):
    program, memcached = str(linux_program()), str(linux_memcached())
    with on_one_cpu(), memcached_at_socket(memcached) as path, ExitStack() as stack:
        commands = ([program, "getppid"], [program, "-s", path, name])
        sides = [stack.enter_context(side(each[-1], each)) for each in commands]
        for turns in alternate(sides, 3):
            assert len(turns) == 3
            assert all(0 < turn.typical <= turn.p99 + 1 <= turn.max + 1 for turn in turns)
        assert list(states_of_threads(name)) == ["T"] * (2 if name in ("yield", "mutex") else 1)
        assert sides[1].finish().startswith(name)
    assert not list(states_of_threads("getppid"))


@on_x86
def test_a_side_that_fails_says_why():
    with (
        pytest.raises(JanusError, match=r"(?s)it ended with status 1.*no benchmark called call"),
        side("it", [str(linux_program()), "call"]),
    ):
        pass


def test_linuxs_memcached_is_compiled_as_januss_is():
    """By what the compiler wrote into the two programs."""

    def switches(program):
        found = re.findall(rb"GNU C\d+ [\d.]+ ([ -~]*)", program.read_bytes())
        return [set(each.decode().split()) for each in found if b"-flto" in each]

    ours = switches(build(building.TENANTS_SPEC).programs["memcached"])
    theirs = switches(linux_memcached())
    assert theirs
    assert all(each in ours for each in theirs)
