"""A server's libc, entered by three threads of each of two clients under preemption."""

import re
from collections import defaultdict

import pytest

from tests.support import run_system

THREADS, VISITS = 6, 20


@pytest.fixture(scope="module", params=["server", "server_with_tls"])
def result(request, mpk):
    return run_system(f"tests/lib/libc/{request.param}.toml", mpk=mpk)


def test_no_call_is_lost(result):
    assert result.status == 0
    assert result.console.count(f"the total is {THREADS * VISITS}\n") == 2


def test_each_thread_has_its_own_state_and_whole_lines(result):
    line = r"thread (\d+) makes visit (\d+), in a line that takes several calls to print$"
    visits = defaultdict(list)
    for thread, visit in re.findall(line, result.console, re.MULTILINE):
        visits[thread].append(int(visit))
    assert list(visits.values()) == [list(range(1, VISITS + 1))] * THREADS


def test_end_of_main_flushes_its_output(result):
    assert "main is over" in result.console
