"""The least pool that `janus check` accepts is the least that boots."""

import re

from composer.build.check.findings import check_spec
from tests.composer.projects import entry, refusal, write_project
from tests.support import run_system

SERVER = entry("server", "./server", 'stack = "3M"')


def client(name, kib):
    return entry(name, "./client", 'deps = ["server"]', f'memory = "{kib}K"')


def test_the_stated_least_boots_and_a_page_less_does_not(tmp_path):
    message = refusal(write_project(tmp_path, SERVER + client("tiny", 4)), check_spec)
    least = int(re.search(r"at least (\d+)K", message)[1])
    spec = write_project(tmp_path, SERVER + client("enough", least) + client("short", least - 4))
    assert re.findall(r'"(\w+)" needs', refusal(spec, check_spec)) == ["short"]
    console = run_system(spec).console
    assert "janus: short cannot start: its memory is too small" in console
    assert "janus: enough" not in console
