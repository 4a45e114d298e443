"""`janus new`, and the compile_commands.json of its project. The tutorial's test boots one."""

import argparse
import json
import shutil
import subprocess

import pytest

from composer.build import compile_database
from composer.commands import new
from composer.image.assemble import build_image
from tests.examples.transcripts import Step, perform
from tests.support import ROOT, run_janus


def entries(project):
    return json.loads((project / "compile_commands.json").read_text("utf-8"))


def test_editors_can_read_a_new_project_and_follow_it(tmp_path):
    project = tmp_path / "mon projet-été"
    project.mkdir()
    (project / "README.md").write_text("mine")
    assert run_janus("new", project).returncode == 0
    assert (project / "README.md").read_text() == "mine"
    schema = (project / "system.toml").read_text().splitlines()[0].removeprefix("#:schema ")
    assert "components" in json.loads((project / schema).read_text("utf-8"))["properties"]
    files = [str(project / name) for name in ("client/main.c", "server/server.c")]
    assert [each["file"] for each in entries(project)] == files
    tidy = ["clang-tidy", "-p", project, "--checks=-*,bugprone-assert-side-effect", *files]
    subprocess.run(tidy, cwd="/", check=True)

    (project / "client/main.c").rename(project / "client/start.c")
    (project / "client/component.toml").write_text('cflags = ["-DNEW"]')
    build_image(project / "system.toml")
    client, _ = entries(project)
    assert (client["file"], "-DNEW" in client["arguments"]) == (f"{project}/client/start.c", True)


def test_every_example_is_offered():
    usage = run_janus("new", "--help").stdout
    offered = "".join(usage.split())
    assert all(example.name in offered for example in (ROOT / "examples").iterdir())


@pytest.mark.long
def test_the_linux_example_boots_by_the_printed_steps(tmp_path):
    done = run_janus("new", tmp_path / "my program", "--example", "linux-program")
    assert (done.returncode, done.stderr) == (0, "")
    compiling, booting = (Step(line.strip()) for line in done.stdout.splitlines()[1:])
    booting.shown.append("[hello] good morning, Linux")
    perform([compiling, booting], tmp_path)


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "server").write_text("mine")
    done = run_janus("new", tmp_path)
    assert (done.returncode, "server exists already" in done.stderr) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["server"]


def test_what_was_built_in_an_example_is_not_copied(tmp_path, monkeypatch):
    example = shutil.copytree(ROOT / "examples/hello", tmp_path / "hello")
    (example / "hello.img").write_bytes(b"\xb0")
    monkeypatch.setattr(new, "_EXAMPLES", tmp_path)
    assert new.run(argparse.Namespace(folder=tmp_path / "mine", example="hello")) == 0
    assert (tmp_path / "mine/hello/main.c").exists()
    assert not (tmp_path / "mine/hello.img").exists()


@pytest.mark.parametrize("text", ['[{"file": "a.c", "command": "cc a.c"}]', "{}", "[1]", "oops"])
def test_another_tools_database_is_left_alone(tmp_path, text):
    (tmp_path / "a.c").touch()
    (tmp_path / compile_database.NAME).write_text(text)
    compile_database.refresh(tmp_path / "s.toml", {tmp_path / "a.c": ["gcc"]})
    assert (tmp_path / compile_database.NAME).read_text() == text
