"""Debian's terminal and network tools, in an instance beside a NIC manager."""

import re

import pytest

from tests.kernel.hosted import needs_x86
from tests.lib.linux.instances import HERE, entry, lines_of, write_spec
from tests.support import booted

pytestmark = [needs_x86, pytest.mark.long]


def test_script_tmux_vi_and_ip_work(tmp_path):
    spec = write_spec(
        tmp_path,
        entry("nicmgr", img="nicmgr", grants=["nic"]),
        entry(
            "tools",
            img="linux",
            packages=["iproute2", "net-tools", "procps", "tmux", "vim-tiny"],
            files={"/steps": HERE / "programs/terminal_tools.sh"},
            command=["bash", "-c", "bash /steps; echo status $?"],
            deps=["nicmgr"],
        ),
    )
    with booted(spec, timeout=600) as system:
        system.wait_for(r"\[tools\] status ")
        text = "\n".join(" ".join(line.split()) for line in lines_of(system.console, "tools"))
    for expected in [
        r"script: /dev/pts/0 5 0 pts/0 Ss\+",
        "text from vi",
        r"\[1\]\+ Running sleep 1000 &",
        r"LISTENING \d+ /tmp/tmux-0/default",
        "the job has ended",
        r"lo UNKNOWN 127\.0\.0\.1/8",
        r"eth0 UP 10\.0\.2\.15/32 [\d.]+/32",
        r"default dev eth0 src 10\.0\.2\.15",
        r"inet 10\.0\.2\.15",
        "status 0",
    ]:
        assert re.search(f"(?m)^{expected}$", text), text
