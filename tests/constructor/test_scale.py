"""Systems with more components than keys, and more imports than gates."""

import re

from tests.constructor.graphs import COUNTING
from tests.constructor.specs import entry, read_spec, write_spec
from tests.support import run_system

TENANTS = 100
INTERFACES, FUNCTIONS = ("wide0", "wide1", "wide2"), 100
GATE_SLOTS = 256

COUNTING_CLIENT = """
#include <stdio.h>
#include "kernel/abi/layout.h"
#include "kernel/abi/syscall.h"
#define CALLS kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_CALLS)
#define TRY(name) do { long before = CALLS, answer = name(), calls = CALLS - before; \\
    printf("%lu %ld %ld\\n", janus_import_##name.slot, answer, calls); } while (0)
"""


def test_tenants_past_the_last_key_still_call_by_gate(tmp_path):
    spec = read_spec("graph.toml")
    # No turn ends, so no other tenant's call falls into a count.
    entry(spec, "sched")["params"]["quantum_us"] = 60_000_000
    entry(spec, "walker").update(count=TENANTS, memory="1M", params={"walks": f"4 {COUNTING}"})
    path = write_spec(spec, tmp_path)
    for mpk, paths in [(True, 0b100), (False, 0b111)]:
        result = run_system(path, mpk=mpk, icount=True)
        assert result.status == 0
        found = re.findall(r"(?m)^\[walker-(\d+)\] 0 1000005 (\d+)$", result.console)
        assert {int(name): int(each) for name, each in found} == dict.fromkeys(
            range(TENANTS), paths
        )


def test_imports_past_the_gate_table_go_by_the_kernel(tmp_path):
    server, client = tmp_path / "server", tmp_path / "client"
    server.mkdir()
    client.mkdir()
    names = [f"{interface}_f{number}" for interface in INTERFACES for number in range(FUNCTIONS)]
    for interface in INTERFACES:
        (server / f"{interface}.idl").write_text("".join(f"f{n}()\n" for n in range(FUNCTIONS)))
    headers = "".join(f"#include <interfaces/{interface}.h>\n" for interface in INTERFACES)
    bodies = (f"long serve_{name}(void) {{ return {n}; }}\n" for n, name in enumerate(names))
    (server / "server.c").write_text(headers + "".join(bodies))
    tries = "".join(f"TRY({name});\n" for name in names)
    (client / "client.c").write_text(f"{headers}{COUNTING_CLIENT}int main(void) {{ {tries} }}\n")
    components = [
        {"name": "server", "img": str(server), "implements": list(INTERFACES), "priority": 30},
        {"name": "client", "img": str(client), "deps": ["server"], "grants": ["counters"]},
    ]
    result = run_system(write_spec({"components": components}, tmp_path), icount=True)
    found = re.findall(r"(?m)^\[client\] (\d+) (-?\d+) (\d+)$", result.console)
    assert [int(answer) for _, answer, _ in found] == list(range(len(names)))
    paths = {(int(slot) >= GATE_SLOTS, int(calls)) for slot, _, calls in found}
    assert paths == {(False, 0), (True, 1)}
