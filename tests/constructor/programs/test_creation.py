"""A creator loads programs, and makes, replaces and deletes components. See maker/maker.c."""

import re

import pytest

from tests.composer.projects import entry, write_project
from tests.constructor.programs.project import HERE, write_spec
from tests.support import run_system
from tests.system.latency.test_noise import ASKER, check_delays

CASES = re.findall(r"(?m)^    PLAY\((\w+)\);", (HERE / "maker/maker.c").read_text())
REFUSALS = [
    "the file is cut short, or names a place past its end",
    r"its static data takes \d+K and its stack 16K, of the template's memory of 1024K",
    "part of it is not in its sender's memory",
    "part of it is not in its sender's memory",
    "its description is not in its sender's memory",
    r"its copy takes \d+K, and maker has not so much left",
    r"it was built for a plugin_\w+ with other arguments or results than this system's",
    "its code holds the bytes of wrpkru at 0x[0-9a-f]+, which could change protection rights",
    "single has as many programs as it may: unload one",
]


def check(result, rounds=50):
    passed = re.findall(r"(?m)^\[maker\] passed: (\w+)$", result.console)
    assert sorted(passed) == sorted(
        {*CASES, "all_places_and_programs_are_still_there", "what_a_creator_made_ends_with_it"}
    )
    refusals = re.findall(r"(?m)^\[maker\] refused: (.*)$", result.console)
    assert re.fullmatch("\n".join(REFUSALS), "\n".join(refusals))
    assert f"[maker] made and deleted {rounds}\n" in result.console
    assert result.status == 0


def test_a_creator_at_work(tmp_path, mpk):
    check(run_system(write_spec(tmp_path), mpk=mpk))


@pytest.mark.parametrize("work", ["only_churn", pytest.param("only_crowd", marks=pytest.mark.long)])
def test_a_creator_holds_up_no_wake_up_or_request(tmp_path, work):
    asker = entry("asker", ASKER.with_name("asker"), "priority = 62", 'memory = "16M"')
    changes = {
        "rounds = 50}": f'rounds = 100, {work} = 1}}\nthreads = 101\nmemory = "32M"',
        "# Only so": f"{asker}\n# Only so",
    }
    result = run_system(write_spec(tmp_path, changes), icount=True)
    assert result.status == 0
    check_delays(result.console)


@pytest.mark.parametrize(
    "kept", ["awaited", *(pytest.param(each, marks=pytest.mark.long) for each in ("pair", "fifo"))]
)
def test_a_creator_restarts_though_its_plugin_uses_up_its_budget(tmp_path, kept):
    keys = f'kept_threads = "{kept}"}}\ncores = [0, 1]\nbudget = "200us"\nperiod = "1ms"'
    result = run_system(write_spec(tmp_path, {"rounds = 50}": keys}), icount=True)
    assert "[maker] passed: what_a_creator_made_ends_with_it\n" in result.console


def check_races(folder, **options):
    spec = write_spec(folder, {"rounds = 50}": 'only_races = 1}\nmemory = "32M"'})
    assert "[maker] the races are over\n" in run_system(spec, icount=True, **options).console


@pytest.mark.long
def test_a_server_is_deleted_amid_its_clients_work(tmp_path):
    check_races(tmp_path)


@pytest.mark.long
def test_a_hundred_thousand_leave_memory_ids_and_keys_level(tmp_path):
    spec = write_spec(tmp_path, {"rounds = 50": "rounds = 100_000"})
    check(run_system(spec, timeout=3600), 100_000)


@pytest.mark.long
@pytest.mark.parametrize("cores", [1, 2])
@pytest.mark.parametrize("on_fault", ["stop", "restart"])
def test_a_storm_leaves_nothing_behind(tmp_path, cores, on_fault):
    everywhere = f"cores = {list(range(cores))}"
    changes = {
        "rounds = 50}": f"storm = 1500}}\n{everywhere}",
        "priority = 15": f'priority = 15\n{everywhere}\non_fault = "{on_fault}"',
    }
    result = run_system(write_spec(tmp_path, changes), timeout=240)
    assert result.status == 0
    counts = re.search(r"storm made (\d+), replaced (\d+) and deleted (\d+)", result.console)
    print(counts[0])
    assert min(map(int, counts.groups())) > 20


BURNER = """
#include <janus.h>
int main(void)
{
    for (uint64_t burnt = 0, last = janus_now(), now; burnt < 1000000; last = now)
        burnt += (now = janus_now()) - last < 10000 ? now - last : 0;
}
"""
RENEWER = """
#include <interfaces/control.h>
#include <stdio.h>
int main(void)
{
    uint8_t status;
    for (int i = 0; i < 20; i++) {
        if (control_create(janus_find("burner")) ||
            control_await_gone(janus_find("burner"), JANUS_FOREVER, &status))
            return 1;
    }
    printf("after %lu ms\\n", janus_now() / 1000000);
}
"""


def test_a_new_instance_gets_no_fresh_budget(tmp_path):
    """Twenty instances use 1 ms each, which takes ten periods' budgets."""
    spec = entry("app", "./app", 'grants = ["control"]') + entry(
        "burner", "./burner", "start = false", 'budget = "2ms"', 'period = "100ms"'
    )
    files = {"app/main.c": RENEWER, "burner/main.c": BURNER}
    console = run_system(write_project(tmp_path, spec, files), icount=True).console
    assert int(re.search(r"after (\d+) ms", console)[1]) >= 900
