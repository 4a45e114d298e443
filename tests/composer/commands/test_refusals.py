"""Bad input gets a short message that names the cause, and status 2, before anything is built."""

import os
import shutil
import socket

import pytest

from composer.host import toolchain
from tests.support import ROOT, free_port, run_janus

PLAIN = "tests/composer/commands/succeed.toml"


@pytest.fixture
def refused(tmp_path):
    def run(*arguments, **environment):
        cache = tmp_path / "cache"
        environment = os.environ | {"JANUS_CACHE": str(cache)} | environment
        done = run_janus(*arguments, env=environment, timeout=60)
        assert (done.returncode, done.stdout) == (2, "")
        assert "Traceback" not in done.stderr
        assert not any(cache.rglob("objects"))
        return done.stderr.splitlines()[-1]

    return run


def networked_spec(folder, host_port):
    spec = folder / "networked.toml"
    spec.write_text(
        f'[system]\npublish = ["{host_port}:7"]\n'
        f'[[components]]\nname = "actor"\nimg = "{ROOT}/tests/composer/commands/actor"\n'
        'grants = ["nic"]\n'
    )
    return spec


def test_version():
    done = run_janus("--version")
    assert (done.returncode, done.stdout) == (0, "janus 0.1.0\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "COMMAND"),
        (["fly"], "fly"),
        (["scan"], "FILE"),
        (["build", "absent.toml"], "absent.toml"),
        (["build", PLAIN, "-o", "absent/image"], "absent"),
        (["run", "absent.toml"], "absent.toml"),
        (["run", "tests"], "tests"),
        (["run", PLAIN, "--no-mp"], "--no-mp"),
        (["run", PLAIN, "--cores", "0"], "from 1 to 64"),
        (["run", PLAIN, "--cores", "65"], "from 1 to 64"),
        (["run", PLAIN, "--timeout", "0"], "--timeout"),
        (["run", PLAIN, "--timeout", "nan"], "--timeout"),
        (["run", PLAIN, "--timeout", "1e30"], "--timeout"),
        (["run", PLAIN, "--publish", "8000"], "HOST:GUEST"),
        (["run", PLAIN, "--publish", "65536:7"], "HOST:GUEST"),
        (["run", PLAIN, "--publish", "8000:7,smb=x"], "HOST:GUEST"),
        (["run", PLAIN, "--publish", "8000:7"], 'no component with grants = ["nic"]'),
    ],
)
def test_bad_arguments(refused, arguments, cause):
    assert cause in refused(*arguments)


OUTPUT_FLAGS = [
    ("build", PLAIN, "-o"),
    ("build", PLAIN, "--iso", "-o"),
    ("graph", PLAIN, "--svg"),
    ("run", PLAIN, "--trace"),
    ("bench", "call", "--json"),
    ("bench", "--iso"),
]


@pytest.mark.parametrize("command", OUTPUT_FLAGS, ids=" ".join)
def test_no_output_replaces_a_source(refused, tmp_path, command):
    for source in (tmp_path / "main.c", tmp_path / "other.toml"):
        source.write_text("mine")
        assert "it would replace a source file" in refused(*command, source)
        assert source.read_text() == "mine"


def test_a_link_that_leads_to_itself(refused, tmp_path):
    loop = tmp_path / "interfaces"
    loop.symlink_to(loop.name)
    assert "levels of symbolic links" in refused("build", PLAIN, "-o", loop)
    assert "levels of symbolic links" in refused("check", PLAIN, JANUS_CACHE=str(loop))
    (tmp_path / "empty.toml").touch()
    assert "1 error" in refused("check", tmp_path / "empty.toml")


@pytest.mark.parametrize(
    ("protocol", "kind"), [("TCP", socket.SOCK_STREAM), ("UDP", socket.SOCK_DGRAM)]
)
def test_port_in_use(refused, tmp_path, protocol, kind):
    port = free_port()
    with socket.socket(socket.AF_INET, kind) as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", port))
        if kind == socket.SOCK_STREAM:
            holder.listen()
        cause = f"{protocol} port {port} on 127.0.0.1 is already in use"
        assert cause in refused("run", networked_spec(tmp_path, port))
        assert cause in refused("run", networked_spec(tmp_path, free_port()), f"--publish={port}:7")


def test_port_published_twice(refused, tmp_path):
    port = free_port()
    spec = networked_spec(tmp_path, port)
    assert "twice" in refused("run", spec, f"--publish={port}:7", f"--publish={port}:8")


@pytest.mark.parametrize("missing", ["qemu-system-x86_64", toolchain.GCC, toolchain.NINJA])
def test_missing_tool(refused, tmp_path, missing):
    tools = {"qemu-system-x86_64", toolchain.GCC, toolchain.AR, toolchain.OBJCOPY, "nasm", "ninja"}
    for tool in (tools | {"as"}) - {missing}:
        (tmp_path / tool).symlink_to(shutil.which(tool))
    assert f"{missing} is not installed" in refused("run", PLAIN, PATH=str(tmp_path))
