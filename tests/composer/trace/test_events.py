"""What a system is known to do is what its trace shows."""

import re
from collections import Counter

import pytest

from composer.trace import buffers as trace_buffers
from tests.composer.trace.traces import HERE, MILLISECOND, traced

RELAYS = 300  # by each of two threads
WAKES = 25


def known(folder, **options):
    console, trace = traced(folder, HERE / "known.toml", **options)
    ids = re.search(r"main=(\d+) partner=(\d+)", console).groups()
    trace.main, trace.partner = (f"driver {id}" for id in ids)
    return trace


@pytest.fixture(scope="module", params=[1, 2], ids=["1-core", "2-cores"])
def cores(request):
    return request.param


@pytest.fixture(scope="module")
def trace(mpk, cores, tmp_path_factory):
    return known(tmp_path_factory.mktemp("trace"), mpk=mpk, cores=cores, icount=True)


def assert_every_call_is_there(trace):
    for thread in (trace.main, trace.partner):
        paths = Counter((*each.parents, each.name) for each in trace.slices[thread])
        assert paths["front_relay in front",] == RELAYS
        assert paths["front_relay in front", "back_nothing in back"] == 2 * RELAYS
    assert trace.count()["back_nothing in back"] == 4 * RELAYS
    assert trace.metadata["lost_records"] == trace.metadata["left_out_records"] == {}


def test_calls_are_counted_and_nest(trace):
    assert_every_call_is_there(trace)


def test_parallel_cores_share_a_servers_buffer(tmp_path):
    assert_every_call_is_there(known(tmp_path, cores=2))


def test_wake_ups_and_switches(trace, cores):
    core = f"core {cores - 1}"
    assert trace.instants[trace.partner] == [f"woken by {trace.main}"] * WAKES
    assert trace.arrow_ends()["core 0", trace.main, core, trace.partner] == WAKES
    assert trace.count(core)[trace.partner] == 1 + WAKES
    assert trace.instants[trace.main].count("woken by its deadline") >= WAKES
    assert not any(each.parents for each in trace.slices["core 0"] + trace.slices[core])


def test_time_in_a_server_is_the_servers(trace, cores):
    # Under -icount all cores share one clock, so one's instructions pass as time on the others.
    slack = 1 if cores == 1 else 6
    spent = {name: time / MILLISECOND for name, time in trace.cpu_time.items()}
    assert spent["driver"] == pytest.approx(20, abs=slack)
    assert spent["back"] == pytest.approx(10 + 20, abs=slack)
    assert spent["front"] < slack
    assert trace.metadata["idle_ns"] > 0.9 * WAKES * MILLISECOND


def test_a_restart_loses_nothing(trace):
    calls = [each for each in trace.slices[trace.main] if each.name.endswith(" in back")][-3:]
    assert [(each.name, each.is_finished) for each in calls] == [
        ("back_spin in back", True),
        ("back_crash in back", False),
        ("back_spin in back", True),
    ]
    assert [round((each.end - each.start) / MILLISECOND) for each in calls[::2]] == [10, 20]
    (fault,) = (each for each in trace.slices[trace.main] if each.name.startswith("fault_handler"))
    assert fault.parents == ("back_crash in back",)
    assert "back_spin in back: server died" in trace.instants[trace.main]


def test_a_rendezvous_is_two_wake_ups_and_two_switches(tmp_path):
    _, trace = traced(tmp_path, HERE / "rendezvous.toml", icount=True)
    calls = trace.count()["l4ipc_call in sched"]
    assert calls == 200
    runs = [count for _, count in trace.count("core 0").most_common(2)]
    # Starting the two takes a few more.
    assert [*runs, len(trace.arrows) / 2] == pytest.approx([calls] * 3, abs=3)


def test_the_trace_ends_where_the_schedulers_buffer_does(tmp_path, monkeypatch):
    monkeypatch.setattr(trace_buffers, "_TRUSTED_BYTES", 4096)
    trace = known(tmp_path, icount=True)
    assert trace.metadata["is_cut_short"]
    assert trace.metadata["lost_records"]["sched"] > 0
    assert trace.count()["front_relay in front"] == 2 * RELAYS
    assert "back_spin in back" not in trace.count()
    assert trace.remarks[-1] == "so the trace ends before the run did"
