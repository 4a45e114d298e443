"""How `janus status` finds a system, and who else can."""

import os
import re
import socket
import subprocess

import pytest

from composer.debug import registry
from composer.errors import JanusError
from tests.composer.debug.runs import PATIENCE, running
from tests.support import JANUS, ROOT

SLEEPER = ROOT / "tests/composer/commands/sleep.toml"


def test_one_system_several_and_none(tmp_path):
    with running(tmp_path, SLEEPER) as first:
        first.snapshot_when(lambda now: True)
        for name in ([], ["sleep"], [SLEEPER]):
            assert first.status(*name).stdout.startswith(f"sleep (process {first.process.pid})")
        assert 'no running system is "sheep"' in first.status("sheep").stderr

        with running(tmp_path, SLEEPER) as second:
            assert second.snapshot_when(lambda now: True)["pid"] == second.process.pid
            undecided = first.status()
            second.process.kill()
        assert undecided.returncode == 2
        assert f"janus status {second.process.pid}  # sleep" in undecided.stderr

        # The killed run has left its socket behind, and a mute caller does not shut others out.
        with socket.socket(socket.AF_UNIX) as mute:
            mute.connect(str(tmp_path / f"janus/{first.process.pid}.sleep"))
            command = [JANUS, "status", "--watch"]
            watch = subprocess.Popen(command, stdout=subprocess.PIPE, env=first.environment)
            assert watch.stdout.readline().startswith(b"sleep")
    watch.communicate(timeout=PATIENCE)
    assert watch.returncode == 0
    assert os.listdir(tmp_path / "janus") == []
    assert (tmp_path / "janus").stat().st_mode & 0o777 == 0o700
    assert "no system is running" in first.status().stderr


def test_a_folder_that_others_can_enter_is_not_used_and_the_system_still_runs(tmp_path):
    (tmp_path / "janus").mkdir()
    (tmp_path / "janus").chmod(0o755)
    with running(tmp_path, SLEEPER) as run:
        run.wait_for("ready to sleep")
        assert re.search("will not find this system: .* is not yours alone", run.output)
        assert os.listdir(tmp_path / "janus") == []


def test_a_link_and_another_users_folder_are_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    (tmp_path / "elsewhere").mkdir(mode=0o700)
    (tmp_path / "janus").symlink_to("elsewhere")
    with pytest.raises(JanusError, match="cannot use"):
        registry.running()
    (tmp_path / "janus").unlink()
    assert registry.running() == []
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with pytest.raises(JanusError, match="not yours alone"):
        registry.running()


def test_long_and_odd_names(tmp_path, monkeypatch):
    runtime = tmp_path / ("deep " * 40)
    runtime.mkdir()
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(runtime))
    entry = registry.Entry(4194304, registry.system_name(tmp_path / f"a\x1b.{'é' * 100}.toml"))
    assert entry.name.startswith("a?.éé")
    with registry.listening(entry):
        assert registry.running() == [entry]
