"""The model holds the invariant, and loses it with any one safeguard."""

import pytest

from tests.model.mutants import MUTANTS, REDUNDANT_CHECK
from tests.model.spin import build_verifier, search

SCENARIOS = ["calls", "dispatch", "reuse", "deep_calls", "together"]
QUICK = {"calls", "dispatch", "call_leaves_system_domain", "publishing_floor"}


def cases(names):
    return [pytest.param(name, marks=() if name in QUICK else pytest.mark.long) for name in names]


@pytest.mark.parametrize("scenario", cases(SCENARIOS))
def test_invariant_holds_in_every_state(tmp_path, scenario):
    verifier = build_verifier(tmp_path, scenario)
    verdict = search(verifier)
    assert verdict.holds, verdict.output
    print(f"{scenario}: {verdict.states:,} states")

    shallow = search(verifier, max_depth=100)
    assert not shallow.broken_rule
    assert not shallow.holds, "a search that was cut short must not count"


@pytest.mark.parametrize("safeguard", cases(MUTANTS))
def test_invariant_fails_without(tmp_path, safeguard):
    scenario, rule = MUTANTS[safeguard]
    verdict = search(build_verifier(tmp_path, scenario, safeguard, optimize=False))
    assert verdict.broken_rule == rule, verdict.output


@pytest.mark.long
def test_invariant_holds_without_the_redundant_check(tmp_path):
    verdict = search(build_verifier(tmp_path, "dispatch", REDUNDANT_CHECK))
    assert verdict.holds, verdict.output
