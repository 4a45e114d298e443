"""Debian's tools for files and processes, in an instance."""

from pathlib import Path

import pytest

from tests.lib.linux.instances import entry, lines_of, write_spec
from tests.support import booted

ANSWERS = [
    "ps: root 0 bash /script",
    "pgrep: cat gate",
    "top: root cat",
    "lsof: n/usr/bin/cat",
    "fuser: 1",
    "free: 256",
    "shared: 8",
    "df: tmpfs / proc /proc",
    "cores: 2 2 2",
    "sysctl: 4096",
    "dpkg: ii",
    "tar: nobody 4750 2 1000000000 1073741824 0",
    "cp: nobody 4750 2 0",
    "owners: root:mail 2775 root:root 4755 1",
    "setuid: root",
    "busy: 1",
    "git: second first",
    "sqlite: wal 200|10100 ok",
    "inotify: MOVED_TO tree/inner/tree.tgz",
    "flock: held",
    "descriptors: through",
    "chroot: /lib /lib64 /usr",
]


@pytest.mark.long
def test_stock_tools_find_what_they_would_on_linux(tmp_path):
    instance = entry(
        "tools",
        img="linux",
        packages=["git", "inotify-tools", "lsof", "procps", "psmisc", "sqlite3"],
        files={"/script": Path(__file__).with_name("file_tools.sh")},
        command=["bash", "/script"],
        memory="256M",
        cores=[0, 1],
    )
    with booted(write_spec(tmp_path, instance), timeout=900) as system:
        assert lines_of(system.wait().console, "tools") == ANSWERS
