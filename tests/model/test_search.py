"""The model holds the invariant, and loses it with any one safeguard."""

from functools import cache

import pytest

from tests.model.mutants import MUTANTS, REDUNDANT_CHECK
from tests.model.spin import SMALL_MODELS, build_verifier, search

SCENARIOS = ["calls", "dispatch", "reuse", "deep_calls", "together"]
SCENARIOS += ["upcall_calls", "upcall_answers"]
SCENARIOS += ["cores_calls", "cores_returns", "cores_dispatch", *SMALL_MODELS]
QUICK = {"calls", "dispatch", "cores_returns"}
QUICK |= {"call_leaves_system_domain", "publishing_floor", "settling_on_stop", "record_stops_last"}


def case(name, *rest):
    return pytest.param(name, *rest, marks=() if name in QUICK else pytest.mark.long)


@pytest.fixture(scope="module")
def verifier(tmp_path_factory):
    return cache(lambda scenario: build_verifier(tmp_path_factory.mktemp(scenario), scenario))


@pytest.mark.parametrize("scenario", [case(scenario) for scenario in SCENARIOS])
def test_invariant_holds_in_every_state(verifier, scenario):
    verdict = search(verifier(scenario))
    assert verdict.holds, verdict.output
    print(f"{scenario}: {verdict.states:,} states")

    shallow = search(verifier(scenario), max_depth=100)
    assert not shallow.broken_rule
    assert not shallow.holds, "a search that was cut short must not count"


@pytest.mark.parametrize(("safeguard", "scenario", "rule"), [case(*mutant) for mutant in MUTANTS])
def test_invariant_fails_without(verifier, scenario, safeguard, rule):
    verdict = search(verifier(scenario), safeguard)
    assert verdict.broken_rule == rule, verdict.output


@pytest.mark.long
def test_invariant_holds_without_the_redundant_check(verifier):
    verdict = search(verifier("dispatch"), REDUNDANT_CHECK)
    assert verdict.holds, verdict.output
