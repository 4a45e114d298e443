"""Every command has examples that parse, and a place in the manual."""

import argparse
import re
import shlex

import pytest

from composer import cli
from composer.commands.common import find_spec
from composer.errors import JanusError
from tests.support import ROOT

MANUAL = (ROOT / "docs/reference/commands.md").read_text()


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_help(name, capsys):
    module = cli.command_module(name)
    with pytest.raises(SystemExit, match="0"):
        cli.make_parser().parse_args([name, "--help"])
    examples = capsys.readouterr().out.partition("examples:\n")[2]
    assert f"janus {name}" in examples
    for example in re.findall(r"janus ([^&|\n]*)", examples):
        assert cli.make_parser().parse_args(shlex.split(example)).command

    module.add_arguments(parser := argparse.ArgumentParser(add_help=False))
    section = MANUAL.partition(f"\n## janus {name}\n")[2].partition("\n## ")[0]
    assert section
    assert [
        flag for flag in re.findall(r"\[(-[\w-]+)", parser.format_usage()) if flag not in section
    ] == []


def test_naming_a_spec(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hello").mkdir()
    assert find_spec("hello") == ROOT / "composer-specs/hello.toml"
    (tmp_path / "hello/system.toml").touch()
    assert str(find_spec("hello")) == "hello/system.toml"
    for name, hint in {
        "memcahced": '"memcached"',
        "hello/sytem.toml": '"hello/system.toml"',
    }.items():
        with pytest.raises(JanusError, match=f"did you mean {hint}"):
            find_spec(name)
