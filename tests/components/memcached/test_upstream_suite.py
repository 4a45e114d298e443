"""The files of memcached's own test suite that can run against a server that is already up."""

import os
import re
import subprocess

import pytest

from composer.host.sources import SERIES, unpacked_source
from tests.components.memcached.support.client import serve
from tests.support import ROOT

FILES = """
    binary-get binary bogus-commands cas chunked-items flags getandtouch getset incrdecr issue_104
    issue_108 issue_14 issue_152 issue_163 issue_192 issue_29 issue_3 issue_41 issue_42 issue_68
    issue_70 malicious-commands metaget multiversioning noreply quit stats-detail strtol-testing
    touch watcher_connid
""".split()  # noqa: SIM905 (a list would take thirty lines)

SLOW = {"binary", "chunked-items", "getset", "issue_14", "issue_41", "issue_163"}

FOR_ADMINS = {"strtol-testing", "watcher_connid"}

# What these files would start their own server with.
OPTIONS = {
    "binary": "-o no_modern",
    "chunked-items": "-m 48 -o slab_chunk_max=16384",
    "getset": "-m 128",
    "issue_42": "-o no_modern",
}


@pytest.fixture
def system(name, tmp_path):
    admin = "true" if name in FOR_ADMINS else "false"
    params = f'params = {{options = "-c 1024 {OPTIONS.get(name, "")}", admin = {admin}}}'
    shipped = (ROOT / "composer-specs/memcached.toml").read_text()
    spec = tmp_path / "memcached.toml"
    spec.write_text(re.sub(r"(?m)^params = .*", params, shipped))
    yield from serve(spec, mpk=True)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.long] * (name in SLOW)) for name in FILES]
)
def test_file_passes(name, port, tmp_path):
    # The suite asks the program in its working folder which features it has.
    program = tmp_path / "memcached-debug"
    program.write_text(f"#!/bin/sh\necho memcached {SERIES['memcached']}\n")
    program.chmod(0o755)
    result = subprocess.run(
        ["prove", unpacked_source("memcached") / "t" / f"{name}.t"],
        cwd=tmp_path,
        env={**os.environ, "T_MEMD_USE_DAEMON": f"127.0.0.1:{port}"},
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )
    assert "Result: PASS" in result.stdout, result.stdout[-3000:] + result.stderr[-3000:]
