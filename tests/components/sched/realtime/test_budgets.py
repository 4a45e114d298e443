"""A budget of 200 us in each millisecond, against every way to spend more."""

import pytest

from tests.components.sched.realtime.consoles import console_of, figures

WAYS = ["spinning", "threads", "server", "rendezvous", "own-lock", "lock"]


@pytest.fixture(scope="module")
def console(mpk):
    return console_of("budgets.toml", mpk)


@pytest.mark.parametrize("way", WAYS)
def test_a_budget_holds_within_a_point(console, way):
    # A tenant counts only its work, so its calls and switches are missing from its share.
    assert 17 < figures(console, way)["share"] <= 21
    assert figures(console, f"{way}-rival")["share"] > 77


def test_a_spinner_gets_its_share(console):
    assert figures(console, "spinning")["share"] == pytest.approx(20, abs=1)


def test_a_components_threads_take_turns_at_a_budget_shorter_than_a_quantum(console):
    assert figures(console, "threads")["least_share"] == pytest.approx(20 / 4, abs=1)


def test_a_tenant_out_of_budget_leaves_a_servers_lock(console):
    # Or the rival would wait for most of a period. It may wait for two budgets back to back.
    assert figures(console, "lock-rival")["longest"] < 550


def test_so_does_a_rendezvous_server_on_its_clients_budget(console):
    assert figures(console, "answerer")["longest"] < 100
