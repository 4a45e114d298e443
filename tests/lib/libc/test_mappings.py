"""mmap and its kin, beside Linux's."""

import platform
import re
import signal
import subprocess

import pytest

from tests.support import ROOT, run_system

FOLDER = ROOT / "tests/lib/libc/mappings"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it assumes x86-64's pages")
def test_random_calls_do_what_they_do_on_linux(tmp_path, mpk):
    program, spec = tmp_path / "on-linux", tmp_path / "system.toml"
    subprocess.run(["gcc", "-O2", f"-I{ROOT}", FOLDER / "main.c", "-o", program], check=True)
    on_linux = subprocess.run([program], check=True, capture_output=True, text=True).stdout
    spec.write_text(f'[[components]]\nname = "app"\nimg = "{FOLDER}"\n')
    result = run_system(spec, mpk=mpk)
    assert re.findall(r"(?m)^\[app\] (.*)$", result.console) == on_linux.splitlines()
    assert result.status == 0


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it assumes x86-64's pages")
def test_files_are_mapped_as_on_linux(tmp_path, mpk):
    views, folder = FOLDER.parent / "views", tmp_path / "data"
    folder.mkdir()
    (folder / "pages").write_bytes(b"".join(bytes([letter]) * 4096 for letter in b"abcd"))
    (folder / "small").write_text("small")
    (folder / "large").write_bytes(b"!".rjust(16 << 20, b"\0"))
    program, spec = tmp_path / "on-linux", tmp_path / "system.toml"
    spec.write_text(
        f'[[components]]\nname = "app"\nimg = "{views}"\nmemory = "4M"\n'
        'files = {"/data" = "data"}\nparams = {folder = "/data"}\n'
    )
    console = run_system(spec, mpk=mpk).console
    command = ["gcc", "-O2", "-DON_LINUX", f"-I{ROOT}", *views.glob("*.c"), "-o", program]
    subprocess.run(command, check=True)
    on_linux = subprocess.run([program], env={"folder": folder}, capture_output=True, text=True)
    assert on_linux.returncode == -signal.SIGBUS, on_linux.stderr
    assert re.findall(r"(?m)^\[app\] (.*)$", console) == on_linux.stdout.splitlines()
    assert re.search(r"app: fault: read of 0x\w+: not mapped", console)


def test_a_block_costs_about_the_same_among_many_holes(tmp_path):
    spec = tmp_path / "system.toml"
    spec.write_text(
        f'[[components]]\nname = "app"\nimg = "{FOLDER.parent / "holes"}"\nmemory = "230M"\n'
    )
    few, many = re.findall(r"free (\d+), malloc (\d+)", run_system(spec, icount=True).console)
    assert all(int(later) < 1.5 * int(earlier) for earlier, later in zip(few, many, strict=True))


def test_a_thread_finds_no_hole_in_a_mapping_that_another_changes(tmp_path):
    spec = tmp_path / "system.toml"
    spec.write_text(
        f'[[components]]\nname = "app"\nimg = "{FOLDER.parent / "view_threads"}"\ncores = [0, 1]\n'
    )
    result = run_system(spec)
    assert "[app] replaced" in result.console and result.status == 0
