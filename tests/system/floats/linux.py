"""Runs a C file on the host, with Debian's musl."""

import os
import subprocess

import pytest

from tests.support import ROOT

needs_x86 = pytest.mark.skipif(os.uname().machine != "x86_64", reason="the host is not x86-64")


def output_on_linux(folder, source, *arguments):
    program = folder / "on-linux"
    command = ["musl-gcc", "-static", "-w", f"-I{ROOT}", source, *arguments, "-o", program]
    subprocess.run(command, check=True)
    return subprocess.run([program], capture_output=True, text=True, check=True).stdout.splitlines()
