"""Boots one of the specs here under -icount, perhaps with a few words changed."""

import re

from tests.support import ROOT, run_system

HERE = ROOT / "tests/realtime"


def console_of(spec, mpk, **options):
    result = run_system(HERE / spec, mpk=mpk, icount=True, timeout=180, **options)
    assert result.status == 0
    return result.console


def changed(folder, spec, *replacements):
    """A copy in `folder`, with the same components."""
    text = (HERE / spec).read_text()
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    (folder / "interfaces").symlink_to((HERE / spec).parent / "interfaces")
    (folder / "system.toml").write_text(text.replace('"./', f'"{(HERE / spec).parent}/'))
    return folder / "system.toml"


def figures(console, name):
    lines = re.findall(rf"^\[{name}\] (.*)$", console, re.MULTILINE)
    return {key: float(value) for key, value in re.findall(r"(\w+)=([\d.]+)", " ".join(lines))}


def passed(console):
    return re.findall(r"\] passed (\w+)$", console, re.MULTILINE)
