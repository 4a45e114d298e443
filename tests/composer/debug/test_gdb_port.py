"""Who can reach the debugger's port."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from composer.debug.gdb.port import is_welcome, listen
from tests.composer.debug.runs import HERE, running
from tests.support import free_port, run_janus

SPEC = HERE / "chain/together.toml"


def listeners(port):
    tables = "".join(path.read_text() for path in Path("/proc/net").glob("tcp*"))
    rows = (line.split() for line in tables.splitlines())
    return [row[1] for row in rows if row[1].endswith(f":{port:04X}") and row[3] == "0A"]


def test_it_waits_on_loopback_alone_and_a_busy_port_is_an_error(tmp_path):
    port = free_port()
    with running(tmp_path, SPEC, "--gdb", f"--gdb-port={port}") as run:
        run.wait_for(f"waiting for gdb on 127.0.0.1:{port}")
        assert listeners(port) == [f"0100007F:{port:04X}"]
        socket.create_connection(("127.0.0.1", port)).close()
        second = run_janus("run", SPEC, f"--gdb-port={port}")
        assert "0xfff0" in run.gdb("output $pc")[0], "the machine did not wait"
    assert second.returncode == 2
    assert f"port {port} on 127.0.0.1 is already in use; choose another with --gdb-port" in (
        second.stderr
    )


@pytest.mark.skipif(os.geteuid(), reason="only root can act as another user")
def test_another_user_is_turned_away(tmp_path):
    port = free_port()
    client = (
        "import os, socket, sys; os.setuid(int(sys.argv[1]))\n"
        f"link = socket.socket(); link.connect((b'127.0.0.1', {port})); link.send(b'$?#3f')\n"
        "print(link.recv(1))"
    )

    def first_byte(user):
        return subprocess.run([sys.executable, "-c", client, user], capture_output=True).stdout

    with running(tmp_path, SPEC, f"--gdb-port={port}") as run:
        run.wait_for("waiting for gdb")
        assert first_byte("65534") in (b"", b"b''\n")
        assert first_byte("0") == b"b'+'\n"


def test_a_connection_from_qemus_own_process_is_turned_away():
    """That is how the guest's would come. This process plays QEMU."""
    with (
        listen(0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as connection,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander,
    ):
        assert is_welcome(connection, qemu=bystander.pid)
        assert not is_welcome(connection, qemu=os.getpid())
