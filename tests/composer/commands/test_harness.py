"""The harness fails a test whose system does not do what it waits for."""

import pytest

from tests.support import booted, run_system

Failed = pytest.fail.Exception


def test_result_has_status_and_console(mpk):
    result = run_system("tests/composer/commands/fail.toml", mpk=mpk)
    assert result.status == 3
    assert "[actor] ready to fail\n" in result.console


def test_waiting_for_a_system_that_has_ended():
    with (
        booted("tests/composer/commands/fail.toml") as system,
        pytest.raises(Failed, match="ended with 3"),
    ):
        system.wait_for("never printed")


def test_waits_are_bounded():
    with booted("tests/composer/commands/sleep.toml") as system:
        assert system.wait_for(r"ready to (\w+)$")[1] == "sleep"
        with pytest.raises(Failed, match="did not show"):
            system.wait_for("ready to", count=2, timeout=0.05)
        with pytest.raises(Failed, match="did not end"):
            system.wait(timeout=0.05)
