"""What good specs mean."""

import contextlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from composer.errors import JanusError
from composer.paths import SOURCE_ROOT
from composer.plan.system import read_system
from composer.spec.network import Port
from composer.spec.settings import SETTING_KEYS, Settings
from tests.composer.projects import entry, write_project

PAIR = entry("client", "./client", 'deps = ["server"]', 'params = {word = "été", n = 3}') + entry(
    "server", "./server"
)


def meaning(spec):
    system = read_system(spec)
    return [
        (each.name, each.settings, [dep.server for dep in each.deps], each.params, each.ports)
        for each in system.components.values()
    ]


@pytest.mark.parametrize("spec", sorted(SOURCE_ROOT.glob("composer-specs/*.toml")), ids=str)
def test_shipped_specs_need_no_notes(spec):
    assert read_system(spec).notes == []


def test_implied_components_come_first_and_servers_precede_clients(tmp_path):
    system = read_system(write_project(tmp_path, PAIR))
    assert list(system.components) == ["constructor", "sched", "server", "client"]
    assert system.components["client"].params == {"word": "été", "n": "3"}


@pytest.mark.parametrize(
    "saved",
    [
        PAIR.replace("\n", "\r\n").encode(),
        PAIR.replace("\n", "\r").encode(),
        PAIR.encode("utf-8-sig"),
        PAIR.encode("utf-16"),
        PAIR.rstrip().encode(),
    ],
    ids=["crlf", "cr", "bom", "utf-16", "no final newline"],
)
def test_other_ways_to_save_a_spec(tmp_path, saved):
    assert meaning(write_project(tmp_path, saved)) == meaning(write_project(tmp_path, PAIR))


def test_composites_spelling_means_the_same(tmp_path):
    composite = entry(
        "client",
        "./client",
        'deps = [{srv = "server", interface = "adder"}]',
        'params = [{key = "word", value = "été"}, {key = "n", value = "3"}]',
        'constructor = "booter"',
        'baseaddr = "0x1600000"',
    ) + entry("server", "./server", 'implements = [{interface = "adder"}]')
    expected = meaning(write_project(tmp_path, PAIR))
    spec = write_project(tmp_path, composite)
    assert meaning(spec) == expected
    assert read_system(spec).notes == [
        f'{spec}:6: note: Janus does not need "constructor", and ignores it',
        f'{spec}:7: note: Janus does not need "baseaddr", and ignores it',
    ]


def test_a_priority_for_the_scheduler_gets_a_note(tmp_path):
    spec = write_project(tmp_path, entry("sched", "sched", "priority = 3") + PAIR)
    assert read_system(spec).notes == [
        f'{spec}:4: note: the scheduler has no "priority", so Janus ignores it'
    ]


def test_the_spec_overrides_the_folder_which_overrides_the_defaults(tmp_path):
    spec = entry("app", "./app", 'memory = "1 GiB"', "threads = 2")
    files = {"app/component.toml": 'memory = "2M"\nstack = "32k"'}
    app = read_system(write_project(tmp_path, spec, files)).components["app"]
    assert app.settings == Settings(memory=1 << 30, stack=32 << 10, threads=2, regions=16)


def test_replicas_count_names_and_ports(tmp_path):
    spec = entry("nic", "nicmgr", 'grants = ["nic"]') + entry(
        "tenant", "./app", 'deps = ["nic"]', "count = 2", "ports = [100, 200]"
    )
    replicas = [(name, ports) for name, *_, ports in meaning(write_project(tmp_path, spec))[3:]]
    assert replicas == [
        ("tenant-0", (Port(100, 100), Port(200, 200))),
        ("tenant-1", (Port(101, 100), Port(201, 200))),
    ]


def test_the_scheduler_can_be_given_params_or_another_program(tmp_path):
    spec = entry("app") + '[[components]]\nname = "sched"\nparams = {quantum_us = 500}\n'
    components = read_system(write_project(tmp_path, spec)).components
    assert list(components) == ["constructor", "sched", "app"]
    assert components["sched"].params == {"quantum_us": "500"}
    assert components["sched"].recipe.folder == SOURCE_ROOT / "components/sched"

    spec = entry("sched", "./app", "params = {fair = true}")
    scheduler = read_system(write_project(tmp_path, spec)).components["sched"]
    assert scheduler.params == {"fair": "true"}
    assert scheduler.recipe.folder == tmp_path / "app"
    assert scheduler.settings.implements == ("sched", "sched_admin", "sched_wait")


def test_the_longest_chain_of_deps(tmp_path):
    spec = "".join(entry(f"c{i}", "./server", f'deps = ["c{i + 1}"]') for i in range(2044))
    names = list(read_system(write_project(tmp_path, spec + entry("c2044", "./server"))).components)
    assert names[2:] == [f"c{i}" for i in range(2044, -1, -1)]


KEYS = ["name", "img", "deps", "params", "ports", "grants", "count", *SETTING_KEYS]
KEYS += ["components", "parent", "publish", "srv", "interface", "key", "value"]
SCALARS = ["0", "2", "-1", "1.5", "true", "1979-05-27", '""', r'"\u0000"', '"4M"', '"1:2"']
SCALARS += [f'"{word}"' for word in ("a", "b", "sched", "constructor", "nic", "adder", "./server")]
VALUES = st.recursive(
    st.sampled_from(SCALARS),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(st.sampled_from(KEYS), inner, max_size=2).map(
            lambda table: "{" + ", ".join(f"{key} = {table[key]}" for key in table) + "}"
        )
    ),
    max_leaves=4,
)
TABLES = st.tuples(
    st.sampled_from(["[[components]]", "[[components]]", "[[address_spaces]]", "[system]"]),
    st.sampled_from(['"a"', '"b"', '"sched"']),
    st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3),
)


@settings(max_examples=200, suppress_health_check=list(HealthCheck))
@given(st.lists(TABLES, max_size=4))
def test_any_spec_is_whole_or_refused(tmp_path, tables):
    lines = []
    for header, name, values in tables:
        usual = {"img": '"./server"'} if header == "[[components]]" else {}
        lines += [header, *(f"{k} = {v}" for k, v in ({"name": name} | usual | values).items())]
    with contextlib.suppress(JanusError):
        system = read_system(write_project(tmp_path, "\n".join(lines)))
        assert system.placement.key_of.keys() == system.components.keys()
        assert all(each.recipe for each in system.components.values())


def test_a_large_system_shares_out_threads_and_regions(tmp_path):
    spec = entry("app", "./app", "count = 1000") + entry("server", "./server", "threads = 1000")
    components = read_system(write_project(tmp_path, spec)).components
    replica = components["app-999"].settings
    assert (replica.threads, replica.regions) == (4, 4)
    assert components["server"].settings.threads == 1000
    spec = entry("app", "./app", "count = 1000") + entry("server", "./server", "threads = 63000")
    assert read_system(write_project(tmp_path, spec)).components["app-0"].settings.threads == 2
