"""`janus scan`, and its three exit statuses."""

import os

import pytest

from tests.support import run_janus
from tests.tools.binscan.elf_files import program


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files to scan")
    program(folder, "lfence", "clean")
    program(folder, "mov eax, 0xef010f", "hidden")
    (folder / "text").write_text("not a program")
    return folder


def test_clean(folder):
    done = run_janus("scan", "clean.elf", "clean.o", cwd=folder)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "clean.elf: clean\nclean.o: clean\n"


def test_hit(folder):
    done = run_janus("scan", "hidden.elf", "clean.elf", cwd=folder)
    assert done.returncode == 1
    assert "hidden.elf: wrpkru at start+0x1 " in done.stdout
    assert "mov eax, 0xef010f" in done.stdout


def test_unreadable_file_outranks_a_hit_and_stops_nothing(folder):
    done = run_janus("scan", "text", "hidden.elf", cwd=folder)
    assert (done.returncode, done.stderr) == (2, "janus: error: text: not an ELF file\n")
    assert "hidden.elf: wrpkru" in done.stdout


def test_name_that_is_not_utf8(folder):
    path = folder / os.fsdecode(b"caf\xe9")
    path.write_bytes((folder / "clean.elf").read_bytes())
    done = run_janus("scan", path, env=os.environ | {"PYTHONIOENCODING": "utf-8:strict"})
    assert (done.returncode, done.stderr) == (0, "")
