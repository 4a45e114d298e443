"""Debian's own servers and checkers, unpacked and not installed. Servers bind 127.0.0.1 alone."""

import getpass
import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from composer.host.packages import host_command
from tests.support import free_port

PATIENCE = 60


def eventually(condition):
    """There is no event for another process's state, so it asks again and again."""
    deadline = time.monotonic() + PATIENCE
    while not (answer := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return answer


def _has_bound(process, protocol, port):
    assert process.poll() is None
    rows = (line.split() for line in Path("/proc/net", protocol).read_text().splitlines())
    sockets = {f"socket:[{row[9]}]" for row in rows if row[1] == f"0100007F:{port:04X}"}
    descriptors = Path(f"/proc/{process.pid}/fd").iterdir()
    return any(Path(os.path.realpath(each)).name in sockets for each in descriptors)


@contextmanager
def _serving(command, protocol, port):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: _has_bound(process, protocol, port))
            yield port
        finally:
            process.kill()


def chronyd(folder):
    """It serves the host's time. With -x it leaves the host's clock alone."""
    port = free_port()
    settings = [f"port {port}", "bindaddress 127.0.0.1", "allow 127.0.0.1", "local stratum 5"]
    settings += ["cmdport 0", "bindcmdaddress /", f"pidfile {folder}/chronyd.pid"]
    command = host_command(["chrony"], "usr/sbin/chronyd")
    if os.geteuid() == 0:
        command = ["setpriv", "--bounding-set=-sys_time", *command]
    flags = ["-x", "-d", "-4", "-U", "-u", getpass.getuser()]
    return _serving([*command, *flags, *settings], "udp", port)


def rsyslogd(folder, protocol):
    """It writes each message's fields to folder/log, with tabs between them."""
    port = free_port()
    command = host_command(["rsyslog", "libestr0", "libfastjson4"], "usr/sbin/rsyslogd")
    modules = next(Path(command[-1]).parents[1].glob("lib/*/rsyslog"))
    fields = ("pri-text", "timereported:::date-unixtimestamp", "hostname", "app-name", "msg")
    template = "\t".join(f"%{field}%" for field in fields)
    (folder / "rsyslog.conf").write_text(
        f"""global(net.enableDNS="off" localHostname="localhost")
        module(load="im{protocol}")
        input(type="im{protocol}" address="127.0.0.1" port="{port}" ruleset="guest")
        template(name="fields" type="string" string="{template}\\n")
        ruleset(name="guest") {{ action(type="omfile" file="{folder}/log" template="fields") }}"""
    )
    flags = ["-n", "-iNONE", f"-M{modules}", f"-f{folder}/rsyslog.conf"]
    return _serving([*command, *flags], protocol, port)


def promtool_accepts(page):
    command = [*host_command(["prometheus"], "usr/bin/promtool"), "check", "metrics"]
    done = subprocess.run(command, input=page, capture_output=True, text=True, timeout=PATIENCE)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
