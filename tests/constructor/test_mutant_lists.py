"""The tests of mutants are long. This shows at once when a change has left one of them behind."""

import tomllib

import pytest

from tests.constructor.specs import FOLDER
from tests.support import ROOT


@pytest.mark.parametrize("table", ["mutants.toml", "programs/mutants.toml"])
def test_each_mutants_text_occurs_exactly_once(table):
    groups = tomllib.loads((FOLDER / table).read_text())
    counts = {
        (file, text): (ROOT / "constructor" / file).read_text().count(text)
        for mutants in groups.values()
        for file, text, _ in mutants
    }
    assert counts
    assert {mutant: count for mutant, count in counts.items() if count != 1} == {}
