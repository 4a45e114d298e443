"""Debian's databases, servers and languages, each at some work whose result is known."""

import hashlib
from pathlib import Path

import pytest

from tests.lib.linux.instances import entry, lines_of, write_spec
from tests.support import booted

POSTED = "".join(f"{number}\n" for number in range(1, 100_001)).encode()
# For each script in other_programs, its packages and its answers. A boot's must fit in one root.
BOOTS = {
    "databases": {
        "postgresql": (["postgresql"], [sum(range(20_001)), 20_000]),
        "mariadb": (["mariadb-server"], [sum(range(5001))]),
    },
    "others": {
        "perl": (["perl", "procps"], ["160 8 renamed"]),
        "ruby": (["ruby"], ["RUBY", 6 * sum(range(10_001)), "timeout", "deep"]),
        "erlang": (["erlang-base"], [f"{sum(range(1001))} one child"]),
        "git": (["git"], ["two", "one"]),
        "cron": (["cron"], ["nobody"]),
        "dnsmasq": (["dnsmasq-base"], ["127.0.0.77 b.example.test"]),
        "ssh": (
            ["openssh-client", "openssh-server", "rsync"],
            ["/dev/pts/0", "status 3", "content"],
        ),
        "web": (["curl", "haproxy", "lighttpd", "php-cgi"], [hashlib.md5(POSTED).hexdigest()]),
        "stress": (["stress-ng"], ["verified"]),
    },
}


@pytest.mark.long
@pytest.mark.parametrize("scripts", BOOTS.values(), ids=BOOTS)
def test_stock_programs_give_the_right_results(tmp_path, scripts):
    instance = entry(
        "it",
        img="linux",
        packages=[name for packages, _ in scripts.values() for name in packages],
        files={"/scripts": Path(__file__).with_name("other_programs")},
        command=["bash", "/scripts/run.sh", *scripts],
        memory="1G",
    )
    with booted(write_spec(tmp_path, instance), timeout=1200) as system:
        lines = lines_of(system.wait().console, "it")
    assert [line for line in lines if not line.startswith("linux: ")] == [
        f"{name}: {answer}" for name, (_, answers) in scripts.items() for answer in answers
    ]
    assert not [line for line in lines if "died of" in line or "out of memory" in line]
