"""A host that cannot run the runner says why."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from bench.harness.native import runner as native_runner
from tests.support import ROOT, compile_host_c


@pytest.mark.parametrize(
    ("machine", "flags", "reason"),
    [
        ("aarch64", "fp asimd", "this host is aarch64, not x86-64"),
        ("x86_64", "fpu avx", "this CPU has no protection keys"),
        ("x86_64", "avx pku", "Linux has not enabled this CPU's protection keys"),
        ("x86_64", "avx2 pku ospke", "this CPU has no AVX, which the gates need"),
    ],
)
def test_a_cpu_that_lacks_something(monkeypatch, tmp_path, machine, flags, reason):
    (tmp_path / "cpuinfo").write_text(f"flags\t\t: {flags}\n")
    monkeypatch.setattr(native_runner, "_CPU_INFO", tmp_path / "cpuinfo")
    monkeypatch.setattr(os, "uname", lambda: SimpleNamespace(machine=machine))
    assert native_runner.unavailable() == reason


@pytest.mark.parametrize(
    ("call", "what"), [("ptrace", "trace a process"), ("pkey_alloc", "allocate a protection key")]
)
def test_a_container_that_forbids_a_system_call(host_keys, call, what):
    forbid = compile_host_c(["tests/bench/native/host/forbid.c"])
    command = [forbid, call, sys.executable, "-m", native_runner.__name__, "bench/call/call.toml"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, timeout=120)
    assert done.returncode == 1
    assert done.stderr.endswith(f"janus: the runner cannot {what}: Operation not permitted\n")
