"""The library OS's ranges and allocator on the host, and instances that run out of memory."""

import re

import pytest

from tests.kernel.hosted import needs_x86
from tests.lib.linux.instances import HERE, instance, lines_of, program, write_spec
from tests.support import run_host_c, run_system

pytestmark = needs_x86


def passed(lines):
    return [line.removeprefix("passed ") for line in lines if line.startswith("passed ")]


def test_the_ranges_against_a_model():
    output = run_host_c([HERE / "host/ranges.c", "lib/linux/memory/ranges.c"])
    assert passed(output.splitlines()) == ["random_changes", "the_limit"]


def test_the_allocator_keeps_blocks_apart_and_gives_pages_back():
    files = [f"lib/linux/memory/{name}.c" for name in ("heap", "window", "reserves")]
    output = run_host_c([HERE / "host/heap.c", *files], ["lib/include"], ["-D_GNU_SOURCE"])
    assert passed(output.splitlines()) == ["random_blocks", "each_stops_at_its_reserve"]


@pytest.mark.parametrize(
    "cores", [[0], pytest.param([0, 1, 2, 3], marks=pytest.mark.long)], ids=len
)
def test_a_shortage_ends_the_largest_process_and_memory_comes_back(tmp_path, cores):
    entry = instance("short", program("shortage"), command=["/bin/it"], memory="8M", cores=cores)
    result = run_system(write_spec(tmp_path, entry))
    lines = lines_of(result.console, "short")
    source = (HERE / "programs/shortage.c").read_text()
    assert passed(lines) == re.findall(r"(?m)^    LEVEL\((\w+)\);", source), result.console

    said = r'out of memory: (\w+) \(process \d+\) is ended; it has (\d+)K of .*"memory" of \d+K'
    ended = {name: int(size) for name, size in re.findall(said, "\n".join(lines))}
    gluttons = {"toucher", "sharer", "reader", "it"}
    assert set(ended) - {"splitter", "bomb"} == gluttons | {"hoarder", "plumber"}
    assert all(7000 < ended[name] < 9000 for name in gluttons)
    assert result.status == 70
