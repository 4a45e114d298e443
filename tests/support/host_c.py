"""Compiles C for the host under AddressSanitizer and UBSan, and runs it."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest

from composer.paths import SOURCE_ROOT
from lint.host_flags import host_flags

# Not position-independent: GCC 12's ASan crashes at random on kernels with wide ASLR otherwise.
_SANITIZED = ["-O1", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-no-pie"]


def compile_host_c(sources, include=(), cflags=(), with_tables=True):
    """Returns the executable. Paths may be relative to the repository's root."""
    sources = [SOURCE_ROOT / source for source in sources]
    test_folders = [each.parent for each in sources if each.is_relative_to(SOURCE_ROOT / "tests")]
    return _compile(
        *(f"-I{SOURCE_ROOT / folder}" for folder in include),
        *host_flags(list(dict.fromkeys(test_folders))),
        *map(str, sources),
        *([str(SOURCE_ROOT / "tests/support/tables.c")] if with_tables else []),
        *cflags,
    )


def run_host_c(sources, include=(), cflags=(), args=(), stdin="", timeout=120):
    """Returns the program's output, and fails the test unless it exits with 0."""
    program = compile_host_c(sources, include, cflags)
    return _run([program, *map(str, args)], stdin, timeout)


@cache
def _workspace():
    return tempfile.TemporaryDirectory(prefix="janus-host-")


@cache
def _compile(*arguments):
    program = Path(tempfile.mkdtemp(dir=_workspace().name)) / "program"
    _run(["gcc", *_SANITIZED, *arguments, "-o", program], "", 300)
    return program


def _run(command, stdin, timeout):
    done = subprocess.run(
        command,
        input=stdin,
        capture_output=True,
        errors="replace",
        timeout=timeout,
        cwd=SOURCE_ROOT,
    )
    if done.returncode != 0:
        output = done.stdout + done.stderr
        pytest.fail(f"{command[0]} ended with status {done.returncode}:\n{output}", pytrace=False)
    return done.stdout
