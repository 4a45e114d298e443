"""The library OS's paging calls on two cores, from a flat component that has nothing else of it."""

import re
from pathlib import Path

import pytest

from tests.support import run_system

HERE = Path(__file__).parent


def make_flat(monkeypatch):
    monkeypatch.setattr("composer.spec.linux.LIBRARY_OS", HERE / "bare_flat")


@pytest.mark.parametrize("mpk", [True, False], ids=["gates", "no-mpk"])
def test_roots_and_pages(monkeypatch, mpk):
    make_flat(monkeypatch)
    result = run_system(HERE / "flat_pages.toml", mpk=mpk)
    written = re.findall(r"RUN\((\w+)", (HERE / "flat_pages/cases.c").read_text())
    assert re.findall(r"(?m)^\[flat\] passed (\w+)$", result.console) == written
    assert result.status == 0
