"""What somebody who knows containers tries first, and the mistakes that they make."""

import pytest

from tests.lib.linux.instances import entry, lines_of, write_spec
from tests.support import booted, run_janus

pytestmark = pytest.mark.long

AS_WEB = ["setpriv", "--reuid=www-data", "--regid=www-data", "--init-groups", "env", "--chdir=/srv"]
LOOK_UP = ["sh", "-c", "getent ahosts db; getent ahosts cache"]


def test_the_console_explains_mistakes(tmp_path):
    def debian(name, *command, **keys):
        return entry(name, img="linux", packages=[], command=command, **keys)

    spec = write_spec(
        tmp_path,
        entry("nicmgr", img="nicmgr", grants=["nic"]),
        debian("daemon", "sh", "-c", "while :; do :; done &"),
        debian("tidy", "sh", "-c", "true & wait"),
        debian("unlisted", *LOOK_UP, deps=["nicmgr"]),
        debian("alone", *LOOK_UP),
        debian("web", *AS_WEB, "sh", "-c", "echo $(id -un) $PWD $(head -c 7 /etc/mtab)"),
    )
    with booted(spec, timeout=300) as system:
        console = system.wait().console
    (daemon,), (unlisted,), (alone,) = (
        lines_of(console, name) for name in ("daemon", "unlisted", "alone")
    )
    assert "sh (process 2) is ended too; a server must stay in the foreground" in daemon
    assert lines_of(console, "tidy") == []
    assert 'not in /etc/hosts, and the spec lists neither it nor "dns"' in unlisted
    assert "not in /etc/hosts, and there is no network" in alone
    assert lines_of(console, "web") == ["www-data /srv tmpfs /"]


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        (["/etc/passwd"], 126, "it is not executable; `chmod +x`"),
        (["/etc"], 126, "it is a folder"),
        (["echo hello"], 127, "only a shell splits words"),
        (["sh", "-c", "getent ahosts db; sleep 1000 &"], 0, ""),
    ],
)
def test_exec_explains_them_and_keeps_quiet_otherwise(command, status, words):
    result = run_janus("exec", "--", *command, timeout=300)
    assert (result.returncode, bool(result.stderr)) == (status, bool(words))
    assert words in result.stderr
