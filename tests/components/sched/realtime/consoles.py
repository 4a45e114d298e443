"""Boots one of the specs here under -icount, and reads its console."""

import re

from tests.support import ROOT, run_system

HERE = ROOT / "tests/components/sched/realtime"


def console_of(spec, mpk, **options):
    result = run_system(HERE / spec, mpk=mpk, icount=True, timeout=180, **options)
    assert result.status == 0
    return result.console


def figures(console, name):
    lines = re.findall(rf"^\[{name}\] (.*)$", console, re.MULTILINE)
    return {key: float(value) for key, value in re.findall(r"(\w+)=([\d.]+)", " ".join(lines))}


def passed(console):
    return re.findall(r"\] passed (\w+)$", console, re.MULTILINE)
