"""What a booted instance makes of its root, and the shipped specs that have one."""

import socket
import subprocess
import urllib.request

import pytest

from composer.host.toolchain import GCC
from tests.composer.layouts import folder, instance_spec, make_layout, member, symlink
from tests.support import booted, run_system

REPORTER = r"""
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
int main(int count, char **words)
{
    char text[64];
    gid_t other;
    struct stat facts;
    getgroups(1, &other);
    printf("%d:%d:%d in %s, %s %s\n", getuid(), getgid(), other, getcwd(text, sizeof(text)),
           getenv("HOME"), getenv("MOOD"));
    while (*++words) {
        FILE *file = fopen(*words, "r");
        if (stat(*words, &facts) < 0 || !file || !fgets(text, sizeof(text), file))
            printf("%s: %m\n", *words);
        else
            printf("%s: %d %s", *words, facts.st_uid, text);
    }
}
"""


def test_an_image_runs_as_its_configuration_says(tmp_path):
    program = tmp_path / "reporter"
    subprocess.run(
        [GCC, "-static", "-w", "-xc", "-", "-o", program], input=REPORTER, text=True, check=True
    )
    members = [
        *(member("usr/bin/it", program.read_bytes()), symlink("conf", "etc/app")),
        member("etc/passwd", b"web:x:33:44::/home/web:/bin/sh\n"),
        member("etc/group", b"logs:x:4:web\n"),
        *(member("etc/hostname", b"builder\n"), member("etc/app/old", b"old\n")),
        *(folder("srv"), member("srv/mine", b"mine\n", mode=0o600, uid=33)),
        member("srv/secret", b"secret\n", mode=0o600),
    ]
    options = ["--config.entrypoint=it", "--config.cmd=unused", "--config.user=web"]
    options += ["--config.workingdir=/srv", "--config.env=MOOD=calm"]
    make_layout(tmp_path / "layout", [members], *options)
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf/new").write_text("new\n")
    paths = '["mine", "secret", "/etc/app/new", "/etc/app/old", "/etc/hostname", "/etc/passwd"]'
    lines = ['oci = "./layout:v1"', f"command = {paths}", 'files = {"/conf" = "./conf"}']
    result = run_system(instance_spec(tmp_path, *lines))
    assert [line[6:] for line in result.console.splitlines() if line.startswith("[app] ")] == [
        "33:44:4 in /srv, /home/web calm",
        "mine: 33 mine",
        "secret: Permission denied",
        "/etc/app/new: 0 new",
        "/etc/app/old: No such file or directory",
        "/etc/hostname: 0 app",
        "/etc/passwd: 0 web:x:33:44::/home/web:/bin/sh",
    ]
    assert result.status == 0


@pytest.mark.long
def test_the_shipped_nginx_serves_its_page():
    with booted("composer-specs/nginx.toml", publish=[80]) as system:
        system.wait_for("start worker process [0-9]")
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{system.ports[80]}/", timeout=60) as page:
            assert b"Welcome to nginx!" in page.read()
        system.wait_for('"GET / HTTP/1.1" 200')


@pytest.mark.long
def test_the_shipped_redis_answers_through_the_nic():
    with booted("composer-specs/redis.toml", publish=[6379]) as system:
        system.wait_for("Ready to accept connections")
        with socket.create_connection(("127.0.0.1", system.ports[6379]), timeout=60) as client:
            client.sendall(b"SET a b\r\nGET a\r\nBGSAVE\r\nQUIT\r\n")
            answers = client.makefile("rb").read().split(b"\r\n")
        assert answers[:4] == [b"+OK", b"$1", b"b", b"+Background saving started"]
        system.wait_for("Background saving terminated with success")


@pytest.mark.long
def test_the_example_calls_the_native_memcached():
    with booted("examples/linux-cache/system.toml") as system:
        system.wait_for(r"^\[app\] visit 3$", timeout=180)
