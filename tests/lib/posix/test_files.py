"""The file system: on Janus, and as far as they are alike on Linux's tmpfs."""

import json
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support import ROOT, run_system, variant

SPEC = "tests/lib/posix/files.toml"
SOURCES = sorted((ROOT / "tests/lib/posix/files").glob("*.c"))


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tree")
    (folder / "hello").write_text("hello")
    (folder / "twin").hardlink_to(folder / "hello")
    (folder / "large").write_text("L" * 20000)
    (folder / "inner").mkdir()
    (folder / "inner/link").symlink_to("../hello")
    (folder / "many").mkdir()
    for number in range(5000):
        (folder / "many" / str(number)).touch()
    return folder


@pytest.fixture(scope="module")
def on_linux(tmp_path_factory):
    program = tmp_path_factory.mktemp("linux") / "files"
    flags = [f"-I{ROOT}", "-D_GNU_SOURCE", "-pthread"]
    subprocess.run(["gcc", *flags, *SOURCES, "-o", program], check=True)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        Path(folder).chmod(0o777)
        lines = subprocess.check_output([program, folder], text=True, timeout=120).splitlines()
    assert lines[-1] == "all passed that Linux does"
    return lines


@pytest.mark.parametrize(
    "mpk", [True, pytest.param(False, marks=pytest.mark.long)], ids=["keys", "no keys"]
)
def test_files_behave_as_on_linux_over_the_image_and_when_full(on_linux, tree, tmp_path, mpk):
    mounts = {"/data": tree, "/etc": tree, "/on/the way/one é": tree / "hello"}
    table = ", ".join(f'"{path}" = {json.dumps(str(source))}' for path, source in mounts.items())
    result = run_system(variant(SPEC, tmp_path, {"files = {}": f"files = {{{table}}}"}), mpk=mpk)
    lines = re.findall(r"^\[files\] (.*)$", result.console, re.MULTILINE)
    assert lines[-1] == "all passed", result.console
    assert lines[: len(on_linux)] == on_linux
    assert {"by /dev/stdout", "by /dev/tty"} <= set(lines)
    assert result.status == 0
