"""Imports point one way."""

import shutil

import pytest

from lint.imports import check_imports
from tests.support import ROOT


@pytest.fixture
def copy(tmp_path):
    for package in ("composer", "bench"):
        only_python = shutil.ignore_patterns("__pycache__", "*.[ch]", "*.toml")
        shutil.copytree(ROOT / package, tmp_path / package, ignore=only_python)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    return tmp_path


def test_janus_has_no_wrong_one():
    assert check_imports(ROOT) == []


def test_wrong_ones_are_found(copy):
    wrong = {
        "composer/spec/upwards.py": "import composer.plan.system",
        "composer/debug/sideways.py": "def late():\n    import composer.trace.output",
        "bench/harness/upwards.py": "import composer.commands.common",
        "composer/build/hen.py": "import composer.build.egg",
        "composer/build/egg.py": "import composer.build.hen",
        "composer/stray.py": "",
    }
    for name, text in wrong.items():
        (copy / name).write_text(text)
    report = " ".join(" ".join(check_imports(copy)).split())
    assert "composer.spec.upwards -> composer.plan.system" in report
    assert "composer.debug.sideways -> composer.trace.output" in report
    assert "bench.harness.upwards -> composer.commands.common" in report
    assert ".egg -> .hen" in report or ".hen -> .egg" in report
    assert "composer.stray" in report
