"""What the tests of Patina share."""

import re

from tests.support import ROOT

HERE = ROOT / "tests/patina"


def checks_in(folder):
    sources = sorted((HERE / folder).glob("*.c"))
    return [name for source in sources for name in re.findall(r"RUN\((\w+)\);", source.read_text())]


def variant(name, folder, changes):
    """Writes a copy of one of our specs with some of its text replaced."""
    text = (HERE / name).read_text().replace('img = "./', f'img = "{HERE}/')
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    (folder / name).write_text(text)
    return folder / name
