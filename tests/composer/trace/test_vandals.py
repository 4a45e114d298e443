"""A component can spoil its own records, and nobody else's."""

import os
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.composer.trace.traces import HERE, MILLISECOND, recorded

RECORD = struct.Struct("<QiHBB")


def test_a_vandal_harms_only_its_own_records(mpk, tmp_path):
    with recorded(HERE / "vandal.toml", mpk=mpk, icount=True) as recording:
        trace = recording.convert(tmp_path)
    # Without gates, the neighbour is not even in its page table.
    assert "vandal: fault: write to" in recording.console
    assert ("in back: denied by its protection key" in recording.console) == mpk
    assert trace.count()["back_nothing in back"] == 5
    assert trace.cpu_time["vandal"] > 10 * MILLISECOND > 20 * trace.cpu_time["back"]
    assert sum(map(len, trace.instants.values())) < 10
    assert trace.count("core 0").total() < 20
    assert trace.metadata["lost_records"] == {"vandal": 2 * 3}
    assert "the trace lacks the last 6 records of vandal, whose buffer was full" in trace.remarks
    assert trace.metadata["left_out_records"]["vandal"] > 8000
    assert not trace.metadata["is_cut_short"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("trace")


@pytest.fixture(scope="module")
def recording():
    with recorded(HERE / "known.toml", icount=True) as recording:
        yield recording


@pytest.fixture(scope="module")
def truth(recording, folder):
    return recording.convert(folder), list(recording.buffers.records())


def spoiled(data, real):
    """Mostly a real record of anyone's, a little changed: pure noise would never fit."""
    ticks, value, thread, core, kind = data.draw(st.sampled_from(real))[1:]
    other = data.draw(st.sampled_from(real))
    near = st.tuples(
        st.integers(ticks - 50, ticks + 50),
        st.sampled_from([value, other[2]]),
        st.sampled_from([thread, other[3]]),
        st.just(core),
        st.sampled_from([kind, other[5]]),
    ).map(lambda fields: RECORD.pack(*fields))
    return data.draw(near | st.binary(min_size=RECORD.size, max_size=RECORD.size))


def rewritten(recording, folder, name, change, lost=0):
    """The trace if that component's records had been change(records)."""
    buffers = recording.buffers
    (id,) = (id for id, each in recording.legend.names.items() if each == name)
    own = [RECORD.pack(*each[1:]) for each in buffers.records() if each[0] == id]
    forged = change(own)
    start, capacity = buffers.starts[id], buffers.capacities[id]
    content = struct.pack("<QQ", len(forged) + lost, 2**64 - 1) + b"".join(forged)
    saved = os.pread(buffers.descriptor, len(content), start)
    os.pwrite(buffers.descriptor, content, start)
    buffers.capacities[id] = len(forged)
    try:
        return recording.convert(folder)
    finally:
        os.pwrite(buffers.descriptor, saved, start)
        buffers.capacities[id] = capacity


def test_a_client_cannot_leave_its_time_to_a_dead_server(recording, truth, folder):
    honest, _ = truth
    a_return = recording.legend.layout["TRACE_RETURN"]
    trace = rewritten(
        recording, folder, "driver", lambda own: [r for r in own if r[-1] != a_return]
    )
    assert trace.cpu_time["back"] <= honest.cpu_time["back"]
    assert trace.cpu_time["driver"] >= honest.cpu_time["driver"]


def test_a_call_ends_where_its_servers_buffer_does(recording, folder):
    trace = rewritten(recording, folder, "back", lambda own: own[:-1], lost=1)
    assert trace.cpu_time["back"] < 11 * MILLISECOND
    assert "so later calls are missing, and their time counts for their callers" in trace.remarks


@pytest.mark.parametrize("name", ["driver", "front", "back"])
@settings(max_examples=6)
@given(data=st.data())
def test_no_records_put_time_or_calls_down_to_another(recording, truth, folder, name, data):
    honest, real = truth

    def spoil(own):
        cut = data.draw(st.integers(0, len(own)))
        del own[cut : cut + data.draw(st.integers(0, 50))]
        return [spoiled(data, real) for _ in range(30)] + own

    trace = rewritten(recording, folder, name, spoil)
    assert trace.slices["core 0"] == honest.slices["core 0"]
    assert trace.arrows == honest.arrows
    for call, count in trace.count().items():
        if not call.endswith(f" in {name}"):
            assert count <= honest.count()[call]
    # Its callers pay for the time that it disowns; its servers never gain any.
    for server in {"driver": ["front", "back"], "front": ["back"], "back": []}[name]:
        assert trace.cpu_time[server] <= honest.cpu_time[server]
    for trusted in ("constructor", "sched"):
        assert trace.cpu_time[trusted] == honest.cpu_time[trusted]
