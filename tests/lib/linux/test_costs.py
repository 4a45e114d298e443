"""Counts the instructions of calls, first touches and forks, and prints those on Linux too."""

import re

import pytest

from bench.harness.guests.console import booted
from bench.harness.linux.image import counting_machine
from tests.kernel.hosted import needs_x86
from tests.lib.linux.instances import instance, program, write_spec
from tests.support import run_system

pytestmark = needs_x86


def counts_in(console):
    return {name: int(count) for name, count in re.findall(r"((?:few|many) \w+) (\d+)", console)}


@pytest.mark.long
def test_many_mappings_cost_little_more_than_few(tmp_path, capsys):
    spec = write_spec(
        tmp_path, instance("costs", program("costs"), command=["/bin/it"], memory="8M")
    )
    ours = counts_in(run_system(spec, icount=True).console)
    with booted("Linux", counting_machine(program("costs"), tmp_path)) as console:
        console.wait_for(r"many mapping \d+\n")
        linux = counts_in(console.text)
    with capsys.disabled():
        print("", *(f"{name}: {ours[name]}; Linux: {linux[name]}" for name in linux), sep="\n")
    for name, factor in {"getppid": 1.05, "touch": 1.2, "scattered": 1.2, "mapping": 4}.items():
        assert ours[f"many {name}"] <= factor * ours[f"few {name}"]
