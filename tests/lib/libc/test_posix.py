"""The Open POSIX Test Suite, against what musl passes on Linux."""

import tomllib

import pytest

from tests.lib.libc.posix import suite

pytestmark = pytest.mark.long

REASONS = {
    case: difference["reason"]
    for difference in tomllib.loads((suite.HERE / "differences.toml").read_text())["differences"]
    for case in difference["cases"]
}


def test_record_has_every_case():
    assert list(suite.read_record()) == list(suite.sources())


def test_cases_pass_as_on_linux_or_are_listed(tmp_path, mpk):
    passing = {name: each for name, each in suite.read_record().items() if each.verdict == "pass"}
    limits = {name: 2 * each.seconds + 10 for name, each in passing.items()}
    outcomes = suite.run_on_janus(limits, tmp_path, mpk)
    different = {name: each for name, each in outcomes.items() if each.verdict != "pass"}
    assert len(outcomes) == len(passing) > 1000
    assert {name: each for name, each in different.items() if name not in REASONS} == {}
    assert set(REASONS) == set(different)
    forking = {name for name, reason in REASONS.items() if reason.startswith("It calls fork")}
    assert forking == {name for name, each in different.items() if each.verdict == "forks"}
