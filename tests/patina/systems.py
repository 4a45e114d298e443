"""What the tests of Patina and of libc's scheduling share. Paths count from the repository."""

import re

from tests.support import ROOT


def checks_in(folder):
    sources = sorted((ROOT / folder).glob("*.c"))
    return [name for source in sources for name in re.findall(r"RUN\((\w+)\);", source.read_text())]


def variant(spec, folder, changes):
    """Writes a copy of a spec with some of its text replaced."""
    original = ROOT / spec
    text = original.read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    copy = folder / original.name
    copy.write_text(text.replace('img = "./', f'img = "{original.parent}/'))
    return copy
