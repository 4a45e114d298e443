"""Unmodified static programs print the same as on the host, and bad files are refused in words."""

import re
import struct
import subprocess

import pytest

from composer.build.check.findings import check_spec
from composer.errors import JanusError
from composer.spec import linux
from tests.kernel.hosted import needs_x86
from tests.lib.linux.instances import BUILDS, HERE, entry, instance, lines_of, program, write_spec
from tests.support import run_host_c, run_system

pytestmark = needs_x86

ARGUMENTS = ["12", "", "two words", '3:é"\\']
ENVIRONMENT = {"A": "1", "EMPTY": "", "NAME": "a=b c"}
BY_HEADERS = {*range(7), 8, 9, 10}  # the bad files below that need no address space to be found out


def on_host(file, arguments):
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "encoding": "utf-8"}
    done = subprocess.run([file, *arguments], env=ENVIRONMENT, check=True, **options)
    return done.stdout.splitlines()


@pytest.mark.parametrize(
    ("machine", "cores"),
    [
        ({"mpk": True}, [0, 1, 2]),
        ({"mpk": False}, [0, 1, 2]),
        # It lacks AVX, rdrand and wrfsbase.
        pytest.param({"cpu": "qemu64"}, [0], marks=pytest.mark.long),
    ],
    ids=["gates", "no-mpk", "old-cpu"],
)
def test_they_print_the_same_as_on_the_host(tmp_path, machine, cores):
    files = {
        f"{name}-{build}": program(name, build)
        for name in ("start", "mappings")
        for build in BUILDS
    }
    arguments = {name: [str(seed), *ARGUMENTS] for seed, name in enumerate(files)}
    instances = [
        instance(name, file, *arguments[name], params=ENVIRONMENT, cores=[cores[i % len(cores)]])
        for i, (name, file) in enumerate(files.items())
    ]
    spec = write_spec(tmp_path, entry("sched", params={"quantum_us": 500}), *instances)

    result = run_system(spec, **machine)
    for name, file in files.items():
        lines = lines_of(result.console, name)
        printed = [line for line in lines if not line.startswith("linux: ")]
        assert printed == on_host(file, arguments[name])
        # Nothing that the C library does by itself is missing.
        missing = set(re.findall(r"call of (\w+) is not supported", "\n".join(lines)))
        assert missing <= {"readlink"}
    assert result.status == 0


def test_a_file_that_cannot_be_run_says_why(tmp_path, monkeypatch):
    good = program("endings", "musl").read_bytes()
    first = struct.unpack_from("<Q", good, 32)[0]  # its first segment is loaded

    def changed(offset, form, value):
        return good[:offset] + struct.pack(form, value) + good[offset + struct.calcsize(form) :]

    with open("/bin/true", "rb") as dynamic:
        cases = [
            (dynamic.read(), "it is linked dynamically"),
            (b"", "it is no ELF file"),
            (b"#!/bin/sh\n", "it is a script"),
            (good[:63], "it is no ELF file"),
            (good[:5000], "it is cut short"),
            (changed(18, "<H", 183), "it is not built for x86-64"),
            (changed(16, "<H", 1), "it is an ELF file, but no program"),
            (changed(24, "<Q", 1 << 63), "its entry point lies outside its code"),
            (changed(32, "<Q", 2**64 - 8), "its program headers are damaged"),
            (changed(56, "<H", 0xFFFF), "its program headers are damaged"),
            (changed(first + 8, "<Q", 2**64 - 4096), "it is cut short"),
            (changed(first + 16, "<Q", 0x400001), "its program headers are damaged"),
            (changed(first + 16, "<Q", 0), "it asks for addresses"),
            (changed(first + 16, "<Q", 1 << 44), "it asks for addresses"),
            (changed(first + 40, "<Q", 2**64 - 1), "it asks for addresses"),
        ]
    for number, (content, _) in enumerate(cases):
        (tmp_path / f"file {number}").write_bytes(content)
    instances = [instance(f"case-{n}", f"./file {n}", memory="512K") for n in range(len(cases))]
    spec = write_spec(tmp_path, *instances)

    with pytest.raises(JanusError) as refusal:
        check_spec(spec)
    said = re.findall(r'cannot run "/bin/it": (.*)', str(refusal.value))
    by_headers = [reason for number, (_, reason) in enumerate(cases) if number in BY_HEADERS]
    assert all(line.startswith(reason) for line, reason in zip(said, by_headers, strict=True))

    # The instance does not rely on that.
    monkeypatch.setattr(linux, "executable_flaw", lambda _: "")
    result = run_system(spec)
    for number, (_, reason) in enumerate(cases):
        (line,) = lines_of(result.console, f"case-{number}")
        assert line.startswith(f"linux: cannot run /bin/it: {reason}")
    assert (result.status, ": fault: " in result.console) == (126, False)


def test_the_ranges_against_a_model():
    output = run_host_c([HERE / "host/ranges.c", "lib/linux/ranges.c"])
    assert output.split() == ["passed", "random_changes", "passed", "the_limit"]
