"""`janus doctor`, on a PATH that lacks things."""

import os
import re
from pathlib import Path

from composer.commands import doctor as command
from composer.commands.doctor import OPTIONAL, REQUIRED
from composer.host import release
from composer.paths import PACKAGE
from tests.support import ROOT, run_janus


def doctor(folder, without, **environment):
    for program in (each for home in os.defpath.split(":") for each in Path(home).glob("*")):
        if program.name not in without and not os.path.lexists(folder / program.name):
            (folder / program.name).symlink_to(program)
    return run_janus("doctor", env=os.environ | {"PATH": str(folder)} | environment)


def test_optional_tools_are_told_apart(tmp_path):
    done = doctor(tmp_path, {"gdb", "xorriso"})
    assert done.returncode == 0
    assert re.search(r"Only for --gdb +lacks gdb\n +(sudo )?apt-get install gdb\n", done.stdout)
    assert re.search(r"Only for ISO images +lacks xorriso\n", done.stdout)
    assert "in-debian" not in done.stdout
    assert done.stdout.count(" ok\n") == 6, (
        "after `make setup`, every other probe finds its package"
    )


def test_one_command_installs_all_that_a_boot_lacks(tmp_path):
    (tmp_path / "file").touch()
    missing = {"gcc", "ninja", "qemu-system-x86_64", "spin"}
    done = doctor(tmp_path, missing, JANUS_CACHE=str(tmp_path / "file/cache"), JANUS_CC="")
    assert done.returncode == 1
    assert "apt-get install gcc ninja-build qemu-system-x86\n" in done.stdout
    assert "The cache cannot be written (Not a directory)" in done.stdout


def test_another_linux_is_shown_the_way_that_the_readme_gives(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(release, "IS_SUPPORTED", False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert command.run(None) == 1
    output = capsys.readouterr().out
    assert "apt-get install" not in output
    way = output.splitlines()[-1].strip()
    assert way == "sudo tools/in-debian.sh make run"
    assert way in (ROOT / "README.md").read_text()


def test_each_need_has_a_purpose_that_doctor_shows():
    rows = re.findall(r"(?m)^[^#].*", (PACKAGE / "needs.txt").read_text())
    assert {row.split()[0] for row in rows} == {*REQUIRED, *OPTIONAL}
