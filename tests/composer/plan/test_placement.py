"""Components that can see each other never share a key."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from composer.errors import JanusError
from composer.plan.placement import place_automatically
from composer.plan.system import read_system
from tests.composer.projects import entry, space, write_project

KEYS = range(2, 16)


def visible_spaces(placement, number):
    parent = placement.spaces[number].parent
    assert parent is None or 0 < parent < number
    return [number] + ([] if parent is None else visible_spaces(placement, parent))


def check_isolation(placement, names):
    assert placement.key_of.keys() == placement.space_of.keys() == set(names)
    assert [name for name in names if placement.space_of[name] == 0] == ["constructor"]
    for number in range(len(placement.spaces)):
        visible = visible_spaces(placement, number)
        keys = [placement.key_of[name] for name in names if placement.space_of[name] in visible]
        assert len(keys) == len(set(keys))
        assert set(keys) <= set(KEYS)


@st.composite
def call_graphs(draw):
    graph = {"constructor": [], "sched": []}
    servers = draw(st.integers(1, 30))
    for index in range(draw(st.integers(1, 60))):
        called = draw(st.sets(st.integers(0, servers - 1), max_size=3))
        graph[f"c{index}"] = [f"c{server}" for server in called if server < index]
    return graph


@given(call_graphs())
def test_automatic_placement(graph):
    placement = place_automatically(graph, KEYS, 2)
    check_isolation(placement, graph)
    assert (placement.space_of["sched"], placement.key_of["sched"]) == (1, 2)
    assert (len(placement.spaces) == 2) == (len(graph) - 1 <= len(KEYS))
    servers = {"sched"}.union(*graph.values())
    for client in list(graph)[1:]:
        by_gate = visible_spaces(placement, placement.space_of[client])
        for server in ["sched", *(graph[client] if len(servers) < len(KEYS) else [])]:
            assert placement.space_of[server] in by_gate


def test_when_servers_overflow_the_busiest_stay_within_reach():
    graph = {"constructor": [], "sched": []} | {f"s{i}": [] for i in range(20)}
    graph |= {f"c{i}": [f"s{i}", "s19"] for i in range(20)}
    placement = place_automatically(graph, KEYS, 2)
    check_isolation(placement, graph)
    assert placement.space_of["s19"] == placement.space_of["sched"]


def test_a_thousand_tenants_fill_their_spaces(tmp_path):
    spec = entry("server", "./server") + entry("t", "./client", 'deps = ["server"]', "count = 1000")
    system = read_system(write_project(tmp_path, spec))
    check_isolation(system.placement, system.components)
    assert len(system.placement.spaces) == 2 + 84  # twelve keys are left for each split space


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(st.integers(1, 7), st.integers(-1, 4)), min_size=1, max_size=6), st.data()
)
def test_listed_placement(tmp_path, shapes, data):
    parents = [parent if 0 <= parent < i else None for i, (_, parent) in enumerate(shapes)]
    order = data.draw(st.permutations(range(len(shapes))))
    first_root = next(i for i in order if parents[i] is None)
    used = []
    for i, (count, _) in enumerate(shapes):
        used.append(count + (i == first_root) + (0 if parents[i] is None else used[parents[i]]))
    text = "".join(
        entry(f"c{i}", "./app", f"count = {shapes[i][0]}")
        + space(f"s{i}", [f"c{i}"], None if parents[i] is None else f"s{parents[i]}")
        for i in order
    )
    spec = write_project(tmp_path, text)
    if max(used) > len(KEYS):
        with pytest.raises(JanusError, match="has keys for"):
            read_system(spec)
        return
    system = read_system(spec)
    placement = system.placement
    check_isolation(placement, system.components)
    assert placement.spaces[placement.space_of["sched"]].name == f"s{first_root}"
    for i, (count, _) in enumerate(shapes):
        home = placement.spaces[placement.space_of[f"c{i}-0"]]
        parent = None if home.parent is None else int(placement.spaces[home.parent].name[1:])
        assert (home.name, parent) == (f"s{i}", parents[i])
        assert placement.key_of[f"c{i}-{count - 1}"] == KEYS[used[i] - 1]


@pytest.mark.parametrize("spaces", ["", space("own", ["app"]), space("rest", ["server"])])
def test_an_unscanned_component_is_alone(tmp_path, spaces):
    spec = entry("app", "./app", "scan = false") + entry("server", "./server") + spaces
    system = read_system(write_project(tmp_path, spec))
    check_isolation(system.placement, list(system.components))
    space_of = system.placement.space_of
    assert space_of["sched"] == space_of["server"] != space_of["app"]
    assert all(each.parent is None for each in system.placement.spaces)
