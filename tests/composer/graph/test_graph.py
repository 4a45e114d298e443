"""`janus graph`: its claims against a booted system's counters, and its size."""

import re
from xml.etree import ElementTree

import pytest

from composer.graph.model import RENDEZVOUS, make_picture
from composer.graph.svg import as_svg
from composer.graph.text import as_text
from composer.plan.system import read_system
from tests.composer.projects import entry, space, write_project
from tests.constructor.graphs import COUNTING, GROUND, WALKER, Graph, walk
from tests.support import ROOT, run_janus, run_system

# Each calls the next, and the walker calls the first.
HOPS = {
    "neighbour": None,
    "parent": None,
    "child": "is split from the caller's",
    "sibling": "separate splits of top",
    "stranger": "unrelated",
    "wild": "the server has scan = false",
    GROUND: "the caller has scan = false",
}
SPACES = {
    "top": (None, ["parent", GROUND]),
    "first": ("top", [WALKER, "neighbour", "child"]),
    "second": ("top", ["sibling"]),
    "apart": (None, ["stranger"]),
}


def test_each_claim_is_what_the_kernel_counts(tmp_path):
    pairs = list(zip([WALKER, *HOPS], HOPS, strict=False))
    servers = {client: (server, server) for client, server in pairs}
    spec = Graph(servers, SPACES, {"wild"}, [([0] * len(HOPS), COUNTING)]).write(tmp_path)
    text = run_janus("graph", spec).stdout
    claims = ""
    for client, server in pairs:
        path, why = re.search(rf"(\w+) +{client} -> {server} \(.*\n( +because .*)?", text).groups()
        assert HOPS[server] in why if HOPS[server] else why is None
        claims += path[0]
    [(_, _, counted)], _ = walk(spec, mpk=True)
    assert claims == counted


@pytest.mark.parametrize("name", ["l4-c2", "l4-c3", "l4-c4"])
def test_each_claim_about_a_rendezvous_too(tmp_path, name):
    spec = ROOT / f"bench/l4/{name}.toml"
    [call] = [c for c in make_picture(read_system(spec)).calls if c.interfaces == (RENDEZVOUS,)]
    entries = re.search(r"entries +([\d.]+)", run_system(spec, icount=True).console)[1]
    assert (float(entries) >= 1) == (call.why_kernel is not None)


def test_keys_and_spaces_are_the_plans(tmp_path):
    spec = entry("server", "./server") + entry(
        "client", "./client", 'deps = ["server"]', "count = 3"
    )
    spec += space("top", ["server", "client-0"]) + space("low", ["client-1", "client-2"], "top")
    text = as_text(make_picture(read_system(write_project(tmp_path, spec))))
    assert text.startswith("""Address spaces
  space constructor
    key 2      constructor
  space top
    key 2      sched
    key 3      server
    key 4      client-0
    space low, split from top
      keys 5-6   client-1, client-2
""")


def test_a_thousand_replicas_take_one_row(tmp_path):
    spec = entry("server", "./server") + entry("t", "./client", 'deps = ["server"]', "count = 1000")
    picture = make_picture(read_system(write_project(tmp_path, spec)))
    text = as_text(picture)
    assert "spaces split-1 ... split-84 (84), split from root" in text
    assert "gate    t-0 ... t-999 (1,000) -> server (adder)" in text
    assert len(text.splitlines()) < 25
    drawing = ElementTree.fromstring(as_svg(picture))
    assert max(int(drawing.get(side)) for side in ("width", "height")) < 900
    assert {"t-0 ... t-999 (1,000)", "keys 4-15", "adder"} < set(drawing.itertext())


def test_a_gate_table_that_may_overflow_is_mentioned(tmp_path):
    files = {f"interfaces/{name}.idl": "".join(f"f{n}()\n" for n in range(128)) for name in "ab"}
    spec = entry("s", "./app", 'implements = ["a", "b"]') + entry("c", "./app", 'deps = ["s"]')
    notes = make_picture(read_system(write_project(tmp_path, spec, files))).notes
    assert notes[0].startswith("If c uses more than 253 functions")
