"""Of what passes on Linux in each upstream suite, all passes here but the listed differences."""

import tomllib

import pytest

from tests.linux.suites import running
from tests.linux.suites.kits import HERE, SUITES

LEAST_SHARE = 0.95


@pytest.mark.long
@pytest.mark.parametrize("name", SUITES)
def test_what_passes_on_linux_passes(name, tmp_path):
    suite = SUITES[name]
    if not running.record_file(suite).exists():
        pytest.skip("this release of Debian has no record")
    expected = running.read_record(suite)
    listed = tomllib.loads((HERE / "differences.toml").read_text()).get(name, [])
    excused = {test for difference in listed for test in difference["tests"]}
    assert excused <= expected

    outputs = running.outputs_on_janus(suite, list(suite.parts(suite.folder())), tmp_path)
    folder = running.keep_outputs(suite, "janus", outputs)
    missing = expected - running.passes_in(suite, outputs)
    print(f"{name}: {len(expected) - len(missing)} of {len(expected)}; see {folder}")
    assert sorted(missing - excused) == []
    assert len(missing) <= (1 - LEAST_SHARE) * len(expected)
