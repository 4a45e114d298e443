"""Beyond the ABI programs: refusals in words, dynamic linkers, hardships, and costs."""

import re
import struct
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from composer.build.check.findings import check_spec
from composer.errors import JanusError
from composer.host.toolchain import GCC
from composer.image.assemble import build_image
from tests.kernel.hosted import needs_x86
from tests.lib.linux.instances import BUILDS, HERE, instance, lines_of, program, write_spec
from tests.support import run_system

pytestmark = needs_x86


def bad_files():
    """Each with the instance's words, its status, and whether the composer can tell too."""
    good = program("hardships", "musl").read_bytes()
    first = struct.unpack_from("<Q", good, 32)[0]  # its first segment is loaded

    def changed(offset, form, value):
        return good[:offset] + struct.pack(form, value) + good[offset + struct.calcsize(form) :]

    with open("/bin/true", "rb") as dynamic:
        return [
            (dynamic.read(), "its interpreter /lib64/ld-linux-x86-64.so.2 does not", 127, True),
            (b"#!/bin/sh\n", "its interpreter /bin/sh does not exist", 127, True),
            (b"#!/bin/sh\r\n", "ends with a carriage return", 127, True),
            (b"#!/bin/it\n", "too many links or scripts", 126, True),
            (b"", "it is neither an ELF program nor a script", 126, True),
            (good[:5000], "it is cut short", 126, True),
            (changed(18, "<H", 183), "it is not built for x86-64", 126, True),
            (changed(16, "<H", 1), "it is an ELF file, but no program", 126, True),
            (changed(32, "<Q", 2**64 - 8), "it is cut short", 126, True),
            (changed(56, "<H", 0xFFFF), "its program headers are damaged", 126, True),
            (changed(first + 8, "<Q", 2**64 - 4096), "it is cut short", 126, True),
            (changed(24, "<Q", 1 << 63), "its entry point lies outside it", 126, False),
            (changed(first + 16, "<Q", 0x400001), "its program headers are damaged", 126, False),
            (changed(first + 16, "<Q", 0), "it asks for addresses", 126, False),
            (changed(first + 40, "<Q", 2**64 - 1), "it asks for addresses", 126, False),
        ]


def test_a_command_that_cannot_be_run_says_why(tmp_path, monkeypatch):
    cases = bad_files()
    for number, (content, *_) in enumerate(cases):
        (tmp_path / f"file {number}").write_bytes(content)
        (tmp_path / f"file {number}").chmod(0o755)
    instances = [instance(f"case-{n}", f"./file {n}", memory="1M") for n in range(len(cases))]
    spec = write_spec(tmp_path, *instances)

    with pytest.raises(JanusError) as refusal:
        check_spec(spec)
    assert str(refusal.value).count('cannot run "/bin/it"') == sum(case[3] for case in cases)

    # The instance does not rely on that.
    monkeypatch.setattr("composer.plan.executable._flaw", lambda *_: "")
    console = run_system(spec).console
    for number, (_, reason, status, _) in enumerate(cases):
        (line,) = lines_of(console, f"case-{number}")
        assert re.match(f"linux: cannot run /bin/it.*{reason}", line)
        assert re.search(rf"janus: case-{number}\b.*\b{status}\b", console)
    assert ": fault: " not in console


def test_dynamic_programs_start_as_on_linux(tmp_path):
    glibc = ["/lib64/ld-linux-x86-64.so.2", "/lib/x86_64-linux-gnu/libc.so.6"]
    builds = {
        "glibc": ([GCC, "-fPIE", "-pie"], glibc),
        "glibc-fixed": ([GCC, "-no-pie", "-Wl,-z,max-page-size=0x200000"], glibc),
        "musl": (["musl-gcc"], ["/lib/ld-musl-x86_64.so.1"]),
    }
    instances = []
    for name, (compiler, libraries) in builds.items():
        source = HERE / "abi/process_exec.c"
        subprocess.run([*compiler, "-D_GNU_SOURCE", source, "-o", tmp_path / name], check=True)
        files = {"/bin/vector": tmp_path / name} | {it: Path(it).resolve() for it in libraries}
        instances.append(instance(name, None, files=files, command=["vector"], memory="4M"))
    result = run_system(write_spec(tmp_path, *instances))

    def without_base(lines):
        return [re.sub(r"(AT_BASE\) =) [1-9]\d*", r"\1", line) for line in lines]

    for name in builds:
        on_linux = subprocess.check_output(["vector"], executable=tmp_path / name, text=True)
        assert "getauxval(AT_BASE) =" in without_base(on_linux.splitlines())
        assert without_base(lines_of(result.console, name)) == without_base(on_linux.splitlines())
    assert result.status == 0


def test_the_command_runs_as_an_images_user_in_its_folder(tmp_path):
    source = tmp_path / "who.c"
    source.write_text(
        "#include <stdio.h>\n#include <unistd.h>\n"
        "int main(void) { gid_t more[2] = {0}; int count = getgroups(2, more);"
        'printf("%d %d %d %d %d %s %d\\n", getuid(), getegid(), count, more[0], more[1],'
        "getcwd(NULL, 0), setuid(0)); }"
    )
    subprocess.run([*BUILDS["musl"], source, "-o", tmp_path / "who"], check=True)
    settings = {
        "good": {"janus.user": "101:102:9,7", "janus.folder": "/tmp"},
        "lost": {"janus.folder": "/absent"},
    }
    spec = write_spec(tmp_path, *(instance(name, tmp_path / "who") for name in settings))

    def with_settings(system):
        components = {
            name: replace(each, params={**each.params, **settings.get(name, {})})
            for name, each in system.components.items()
        }
        return replace(system, components=components)

    result = run_system(spec, built=build_image(spec, adjust=with_settings))
    assert lines_of(result.console, "good") == ["101 102 2 7 9 /tmp -1"]
    assert lines_of(result.console, "lost") == ["linux: the working folder /absent does not exist"]
    assert result.status == 126


@pytest.mark.long
def test_damaged_programs_and_bombs_leave_nothing_behind(tmp_path):
    spec = write_spec(tmp_path, instance("it", program("hardships", "musl"), memory="8M"))
    result = run_system(spec, timeout=300)
    text = "\n".join(lines_of(result.console, "it"))
    outcomes = re.search(r"ran (\d+), refused (\d+), crashed (\d+)", text)
    lost = dict(re.findall(r"(?m)^(\w+) lost (-?\d+)$", text))

    assert result.status == 0, text
    assert all(int(count) > 0 for count in outcomes.groups())
    assert "there was room" not in text
    assert list(lost) == ["files", "threads", "processes"]
    assert all(int(bytes_) <= 0 for bytes_ in lost.values()), lost


@pytest.mark.long
def test_a_crowd_of_waiters_and_children_slows_nothing_down_and_has_a_limit(tmp_path):
    spec = write_spec(tmp_path, instance("it", program("crowds"), memory="256M"))
    console = run_system(spec, icount=True, timeout=300).console
    counts = {name: int(n) for name, n in re.findall(r"((?:few|many) \w+) (\d+)", console)}

    print(counts)
    for name in ("wake", "find", "wait", "thread"):
        assert counts[f"many {name}"] <= 1.2 * counts[f"few {name}"]
    assert [line for line in lines_of(console, "it") if not line.startswith("linux: ")][-2:] == [
        "refused at 32768: Resource temporarily unavailable",
        "room again: 0x100",
    ]
