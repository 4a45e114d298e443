"""The gates, the model and the list of mutants name the same checks."""

import re

from tests.model.mutants import GATE_CHECKS, REDUNDANT_CHECK, SAFEGUARDS
from tests.model.spin import MODEL
from tests.support import ROOT

MACRO = re.compile(r"^%macro (\w+) .*?\n(.*?)^%endmacro", re.MULTILINE | re.DOTALL)


def gate_source(name="gates/gates.asm"):
    """With its includes, but for the generated ones, which hold only layouts."""

    def include(found):
        return gate_source(found[1]) if (ROOT / found[1]).exists() else ""

    return re.sub(r'^%include "(.*)"', include, (ROOT / name).read_text(), flags=re.MULTILINE)


def checks_in(code, macros):
    for word, argument in re.findall(r"^[ \t]*(?:[\w.]+:[ \t]*)?(\w+)[ \t]*(\w*)", code, re.M):
        if word == "check":
            yield argument
        elif word in macros:
            yield from checks_in(macros[word].replace("%1", argument), macros)


def real_checks():
    """The direct gate's checks guard only a scheduler that is trusted for everything."""
    source = gate_source()
    names = checks_in(MACRO.sub("", source), dict(MACRO.findall(source)))
    return [name for name in names if not name.startswith("direct_")]


def test_model_has_the_gates_checks_in_their_order():
    steps = (MODEL / "callgate.pml").read_text() + (MODEL / "dispatch.pml").read_text()
    assert re.findall(r"\b(?:call|return|dispatch|answer)_\w+(?=,)", steps) == real_checks()


def test_every_check_has_a_mutant():
    assert sorted([*GATE_CHECKS, REDUNDANT_CHECK]) == sorted(real_checks())


def test_every_safeguard_of_the_model_is_tried():
    text = re.sub(r"/\*.*?\*/", "", "".join(each.read_text() for each in MODEL.glob("*.pml")))
    names = re.findall(r"\w+", " ".join(re.findall(r"mtype = \{(.*?)\}", text, re.DOTALL)))
    tried = [REDUNDANT_CHECK, *(name for group in SAFEGUARDS for name in group)]
    assert sorted(name for name in names if name != "nothing") == sorted(tried)
