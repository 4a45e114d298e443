"""Takes each check of a program out of a copy of the constructor, and expects a test to fail."""

import shutil
import tomllib
from contextlib import contextmanager

import pytest

from composer.plan import system
from tests.constructor.programs import test_admission, test_creation
from tests.constructor.programs.project import HERE, write_spec
from tests.constructor.test_mutants import other_root  # noqa: F401
from tests.support import ROOT, run_system

pytestmark = pytest.mark.long

MUTANTS = tomllib.loads((HERE / "mutants.toml").read_text())
FAILURES = (AssertionError, pytest.fail.Exception)
# Some mutants hang. The sound copy passes within the same limit, as a control.
SECONDS = 30


@contextmanager
def mutated(file, check, replacement):
    sound = file.read_text()
    assert sound.count(check) == 1, f"mutants.toml is out of date: {check}"
    file.write_text(sound.replace(check, replacement))
    try:
        yield
    finally:
        file.write_text(sound)


def survives(run):
    try:
        run()
    except FAILURES:
        return False
    return True


@pytest.mark.parametrize("name", ["cases", "scan", "race"])
def test_a_host_test_fails_without_each_check(name, tmp_path):
    check = getattr(test_admission, f"check_{name}")
    check()
    survivors = []
    for number, (file, text, replacement) in enumerate(MUTANTS[name]):
        original = ROOT / "constructor" / file
        copy = tmp_path / f"{number}.c"
        shutil.copyfile(original, copy)
        sources = [copy if each == original else each for each in test_admission.CHECKED]
        with mutated(copy, text, replacement):
            test_admission.ask([], sources)  # it must compile
            survivors += [text] * survives(lambda sources=sources: check(sources))
    assert not survivors


@pytest.mark.parametrize("name", ["booted", "races"])
def test_the_creator_fails_without_each_check(name, other_root, tmp_path_factory, monkeypatch):  # noqa: F811
    monkeypatch.setattr(system, "SOURCE_ROOT", other_root)

    def run():
        folder = tmp_path_factory.mktemp("run")
        if name == "races":
            test_creation.check_races(folder, timeout=SECONDS)
        else:
            spec = write_spec(folder, {"rounds = 50": "rounds = 2"})
            test_creation.check(run_system(spec, timeout=SECONDS), 2)

    run()
    survivors = []
    for file, text, replacement in MUTANTS[name]:
        with mutated(other_root / "constructor" / file, text, replacement):
            survivors += [text] * survives(run)
    assert not survivors
