"""Each program in abi/ prints the same on Janus as on the host's Linux, and ends with status 0.

A program is built with glibc. A line "/* Also built with: musl glibc-pie */" adds other builds.
"""

import hashlib
import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from composer.paths import cache_dir
from tests.kernel.hosted import needs_x86
from tests.lib.linux.instances import BUILDS, HERE, entry, lines_of, program, write_spec
from tests.support import ROOT, booted

pytestmark = [
    needs_x86,
    pytest.mark.skipif(os.geteuid() != 0, reason="an instance's programs are root"),
]

SOURCES = {
    source.stem + ("" if build == "glibc" else f"-{build}"): (source, build)
    for source in sorted((HERE / "abi").glob("*.c"))
    for more in [re.search(r"Also built with: ([a-z -]+)", source.read_text())]
    for build in ["glibc", *(more[1].split() if more else [])]
}
MACHINES = {
    "one-core": ([0], {"mpk": True}),
    "four-cores": ([0, 1, 2, 3], {"mpk": False}),
    "old-cpu": ([0], {"cpu": "qemu64"}),  # it lacks AVX, rdrand and wrfsbase
}
NAMESPACES = ["--net", "--ipc", "--uts", "--pid", "--mount-proc", "--fork", "--kill-child"]


def compiled(name):
    source, build = SOURCES[name]
    inputs = [source, *sorted(source.parent.glob("*.h"))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()[:16]
    output = cache_dir() / "abi" / digest / name
    if not output.exists():
        output.parent.mkdir(parents=True, exist_ok=True)
        partial = output.with_suffix(f".{os.getpid()}")
        flags = ["-O1", "-s", "-D_GNU_SOURCE", f"-I{ROOT}", "-pthread"]
        subprocess.run([*BUILDS[build], *flags, source, "-o", partial, "-lm"], check=True)
        partial.replace(output)
    return output


def by_program(lines):
    parts = re.findall(r"(?ms)^@@ begin (\S+)\n(.*?)(?=^@@ begin |\Z)", "\n".join(lines))
    return {name: [line for line in text.splitlines() if line] for name, text in parts}


@pytest.fixture(scope="module")
def programs(request):
    """Only those that pytest was asked for, in a folder that any user can read."""
    items = [item for item in request.session.items if item.module is request.module]
    with tempfile.TemporaryDirectory(prefix="janus-abi-") as folder:
        Path(folder).chmod(0o755)
        for name in {item.callspec.params["name"] for item in items}:
            Path(folder, name).write_bytes(compiled(name).read_bytes())
            Path(folder, name).chmod(0o755)
        yield sorted(Path(folder).iterdir())


@pytest.fixture(scope="module")
def on_linux(programs):
    with tempfile.TemporaryDirectory(prefix="janus-abi-") as folder:
        Path(folder).chmod(0o1777)
        command = ["unshare", *NAMESPACES, program("abi_runner"), folder, *programs]
        environment = os.environ | {"ON_HOST": "1"}
        done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
    return by_program(done.stdout.decode().splitlines())


@pytest.fixture(
    scope="module",
    params=[
        "one-core",
        pytest.param("four-cores", marks=pytest.mark.long),
        pytest.param("old-cpu", marks=pytest.mark.long),
    ],
)
def on_janus(request, programs, tmp_path_factory):
    cores, machine = MACHINES[request.param]
    spec = write_spec(
        tmp_path_factory.mktemp("abi"),
        entry(
            "abi",
            img="linux",
            files={"/runner": program("abi_runner"), "/abi": programs[0].parent},
            command=["/runner", "/tmp", *(f"/abi/{path.name}" for path in programs)],
            memory="512M",
            cores=cores,
        ),
    )
    with booted(spec, timeout=900, **machine) as system:
        return by_program(lines_of(system.wait().console, "abi"))


@pytest.mark.parametrize("name", SOURCES)
def test_it_prints_the_same_as_on_linux(name, on_linux, on_janus):
    assert on_linux[name][-1] == "@@ end 0", "\n".join(on_linux[name])
    assert len(on_linux[name]) > 1
    assert name in on_janus, "the instance ended before its turn"
    # The library OS's own lines, about crashes, say.
    assert [line for line in on_janus[name] if not line.startswith("linux: ")] == on_linux[name]
