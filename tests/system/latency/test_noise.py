"""An urgent thread beside the noise of `interrupt-beside-noise`. Times are instructions."""

import re
from pathlib import Path

import pytest

from tests.constructor.specs import entries_of, write_spec
from tests.support import ROOT, booted, run_system

NOISE = ROOT / "bench/interrupt/interrupt-beside-noise.toml"
ASKER = Path(__file__).with_name("asker.toml")
MOST_WAKE_UP = 5000
# One step of another's, and the hand-over of the constructor's lock.
MOST_REQUEST = 10_000


def beside_noise(folder, others, **settings):
    noise = [each | settings for each in entries_of(NOISE) if each["priority"] == 1]
    return write_spec({"components": noise + others}, folder, NOISE.parent / "interfaces")


def check_delays(console):
    wake_up, request = re.search(r"worst wake-up (\d+), worst request (\d+)", console).groups()
    print(f"worst wake-up {wake_up}, worst request {request}")
    assert int(wake_up) <= MOST_WAKE_UP
    assert int(request) <= MOST_REQUEST


def test_no_work_for_others_holds_up_a_wake_up_or_a_request(mpk, tmp_path):
    result = run_system(
        beside_noise(tmp_path, entries_of(ASKER)), mpk=mpk, icount=True, timeout=240
    )
    assert result.status == 0
    for event in ("crasher restarts", "depot restarts", "guest has ended"):
        assert result.console.count(event) >= 2
    check_delays(result.console)


def test_a_neighbour_that_maps_and_unmaps_holds_up_no_wake_up_or_request(mpk, tmp_path):
    server, mapper = entries_of(ASKER.with_name("mapper.toml"))
    entries = [server | {"img": "chanmgr"}, mapper, *entries_of(ASKER)]
    spec = write_spec({"components": entries}, tmp_path, ASKER.with_name("interfaces"))
    result = run_system(spec, mpk=mpk, icount=True, timeout=240)
    assert result.status == 0
    assert "[mapper] has gone round" in result.console
    check_delays(result.console)


@pytest.mark.long
def test_requests_and_noise_on_parallel_cores(mpk, tmp_path):
    result = run_system(beside_noise(tmp_path, entries_of(ASKER), cores=[1]), mpk=mpk, timeout=240)
    assert result.status == 0


def test_a_busy_core_does_not_hold_up_restarts_on_another(tmp_path):
    (tmp_path / "spinner").mkdir()
    (tmp_path / "spinner/main.c").write_text("int main(void) { for (;;) continue; }")
    spinner = {"name": "spinner", "img": str(tmp_path / "spinner"), "priority": 62}
    with booted(beside_noise(tmp_path, [spinner], cores=[1]), timeout=240) as system:
        system.wait_for("crasher restarts", count=2)


def test_a_request_is_answered_amid_another_cores_long_job():
    console = run_system("tests/system/latency/onlooker.toml", timeout=240).console
    assert int(re.search(r"(\d+) different answers", console)[1]) > 1
