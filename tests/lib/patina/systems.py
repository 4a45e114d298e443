"""What the tests of Patina and of libc's scheduling share. Paths count from the repository."""

import re

from tests.support import ROOT


def checks_in(folder):
    sources = sorted((ROOT / folder).glob("*.c"))
    return [name for source in sources for name in re.findall(r"RUN\((\w+)\);", source.read_text())]
