"""JANUS_CC chooses the compiler."""

import os
import shutil
import socket
import subprocess
import sys

import pytest

from composer.files import locked
from composer.host import toolchain
from composer.paths import CHECKOUT_CACHE, cache_dir
from tests.composer.debug.checkouts import lend_sources
from tests.composer.debug.runs import running
from tests.support import ROOT, free_port, run_janus

HELLO = ROOT / "composer-specs/hello.toml"
MEMCACHED = ROOT / "composer-specs/memcached.toml"
OLDEST_NEWER = 14


def write_script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("about", "expected"),
    [
        (None, "and there is no such program"),
        ("Target: x86_64-linux-gnu\ngcc version 11.4.0", "is not GCC 12 or later"),
        ("Target: aarch64-linux-gnu\ngcc version 14.1.0", "is not GCC 12 or later"),
        ("clang version 14.0.6\nTarget: x86_64-pc-linux-gnu", "is not GCC 12 or later"),
    ],
)
def test_an_unfit_compiler_is_refused(tmp_path, about, expected):
    if about:
        write_script(tmp_path / "cc", f"echo '{about}' >&2")
    variables = {"JANUS_CC": "./cc", "JANUS_CACHE": str(tmp_path / "cache")}
    done = run_janus("build", HELLO, cwd=tmp_path, env=os.environ | variables)
    assert done.returncode == 2
    assert expected in done.stderr and "JANUS_CC" in done.stderr


def test_an_upgrade_in_place_compiles_everything_anew(tmp_path):
    (tmp_path / "a.c").write_text("const char *built_by = BUILT_BY;")
    compiler = tmp_path / "my cc"
    step = (
        "from pathlib import Path; from composer.build.objects import Compiler; c = Compiler();"
        "print(*c.compile([Path('a.c').resolve()], [], 'a')); c.graph.run()"
    )

    def compiled_by(release):
        announce = f'[ "$1" = -v ] && echo {release} >&2'
        write_script(compiler, f'{announce}\nexec {toolchain.GCC} \'-DBUILT_BY="{release}"\' "$@"')
        variables = {"JANUS_CC": str(compiler), "JANUS_CACHE": str(tmp_path / "cache")}
        command = [sys.executable, "-c", step]
        made = subprocess.check_output(command, cwd=tmp_path, env=os.environ | variables, text=True)
        return (tmp_path / made.strip()).read_bytes()

    assert b"first-release" in compiled_by("first-release")
    assert b"second-release" in compiled_by("second-release")


@pytest.fixture
def newer_gcc():
    home = cache_dir() / "newer-gcc"
    compiler = home / "compiler/bin/x86_64-conda-linux-gnu-gcc"
    with locked(home):
        if not compiler.exists():
            if not shutil.which("micromamba"):
                pytest.skip("micromamba, which would install a newer GCC, is not installed")
            create = ["micromamba", "create", "--yes", "--quiet", "--prefix", home / "compiler"]
            package = f"gcc_impl_linux-64>={OLDEST_NEWER}"
            subprocess.run(
                [*create, "--override-channels", "-c", "conda-forge", package], check=True
            )
    lend_sources(home / "cache")
    return {"JANUS_CC": str(compiler), "JANUS_CACHE": str(home / "cache")}


@pytest.mark.long
def test_memcached_built_by_a_newer_gcc_answers(tmp_path, newer_gcc):
    built = run_janus("build", MEMCACHED, env=os.environ | newer_gcc, timeout=3600)
    assert built.returncode == 0, built.stderr
    assert "warning:" not in built.stderr
    version = subprocess.check_output([newer_gcc["JANUS_CC"], "-dumpfullversion"]).strip()
    kernel = cache_dir() / "newer-gcc/cache" / CHECKOUT_CACHE / "kernel/kernel.elf"
    assert b"GNU C11 " + version in kernel.read_bytes()

    port = free_port()
    with running(tmp_path, MEMCACHED, f"--publish={port}:11211", **newer_gcc) as run:
        run.snapshot_when(lambda now: now["by_name"]["tenant"]["state"] == "running")
        run.wait_for("serving memcached")
        with socket.create_connection(("127.0.0.1", port), 60) as client:
            client.sendall(b"set k 0 0 2\r\nhi\r\nget k\r\nquit\r\n")
            assert client.makefile("rb").read() == b"STORED\r\nVALUE k 0 2\r\nhi\r\nEND\r\n"
