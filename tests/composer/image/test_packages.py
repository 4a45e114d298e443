"""Roots from Debian's packages. These tests fetch from the archive."""

import os
import stat
import subprocess
import sys

import pytest

from composer.errors import JanusError
from composer.image.roots import cache
from tests.composer.layouts import completed, content
from tests.support import ROOT

pytestmark = pytest.mark.long

NGINX = ('packages = ["nginx-light"]', 'command = ["nginx"]')
INSTALL = "from composer.image.roots.debian import installed_root; installed_root(['hello'])"


def test_a_root_is_as_an_installation_leaves_it(tmp_path):
    _, files = completed(tmp_path, *NGINX)
    assert b":33:33:www-data:" in content(files, "/etc/passwd")
    assert files.find("/bin/awk") is files.find("/usr/bin/mawk") is not None
    assert b"libssl.so.3" in content(files, "/etc/ld.so.cache")
    assert files.find("/etc/nginx/sites-enabled/default").size
    log = files.find("/var/log/nginx/access.log")
    assert (stat.S_IMODE(log.mode), log.user, log.group) == (0o640, 33, 4)
    assert files.find("/bin/su").mode & stat.S_ISUID
    assert list(files.find("/usr/share/doc/bash").entries) == [b"copyright"]
    of_the_host = ["/etc/hostname", "/etc/resolv.conf", "/etc/apt/sources.list"]
    assert not any(map(files.find, [*of_the_host, "/usr/sbin/policy-rc.d", "/run/nginx.pid"]))


def test_a_set_is_installed_once_in_any_order(tmp_path, monkeypatch):
    completed(tmp_path, 'packages = ["hello", "bash"]', 'command = ["hello"]')
    monkeypatch.setenv("PATH", "")
    _, files = completed(tmp_path, 'packages = ["bash", "hello", "bash"]', 'command = ["hello"]')
    assert content(files, "/usr/bin/hello").startswith(b"\x7fELF")


@pytest.mark.parametrize(
    ("packages", "command", "message"),
    [
        ('"ngnix"', "nginx", ':4: Debian .* has no package "ngnix"; did you mean "nginx"'),
        ('"bas."', "bash", "no name of a package"),
        ('"ba.h"', "bash", 'has no package "ba.h"'),
        ('"mail-transport-agent"', "sh", "(?s)is a virtual package.*postfix"),
        ('"postfix", "nullmailer"', "sh", "Conflicts: mail-transport-agent"),
        ('"nginx-light"', "ngnix", ':5: the instance has no program "ngnix" .* mean "nginx"'),
    ],
)
def test_errors_name_their_cause(tmp_path, packages, command, message):
    with pytest.raises(JanusError, match=message):
        completed(tmp_path, f"packages = [{packages}]", f'command = ["{command}"]')


def start_installing(folder, *prefix):
    return subprocess.Popen(
        [*prefix, sys.executable, "-c", INSTALL],
        cwd=ROOT,
        env=os.environ | {"JANUS_CACHE": str(folder)},
        stderr=subprocess.PIPE,
        text=True,
    )


def test_no_network_is_named_as_the_cause(tmp_path):
    said = start_installing(tmp_path, "unshare", "--map-root-user", "--net").communicate()[1]
    assert "cannot fetch Debian's list of packages; is the network up?" in said


def test_builds_take_turns_and_outlast_a_killed_one(tmp_path):
    place = tmp_path / "a cache"
    with start_installing(place) as killed:
        assert any("unpacking" in line for line in killed.stderr)
        killed.kill()
    builds = [start_installing(place) for _ in range(2)]
    said = "".join(build.communicate()[1] for build in builds)
    assert [build.returncode for build in builds] == [0, 0], said
    assert said.count("janus: installing") == 1
    assert len(list(place.glob("*/roots/*/archive"))) == 1
    assert not list(place.glob("*/roots/unfinished"))


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give up the right to mount")
def test_java_is_installed_without_the_right_to_mount(tmp_path, monkeypatch):
    script = INSTALL.replace("hello", "default-jre-headless")
    command = ["setpriv", "--bounding-set=-sys_admin", sys.executable, "-c", script]
    monkeypatch.setenv("JANUS_CACHE", str(tmp_path))
    subprocess.run(command, cwd=ROOT, check=True)
    assert cache.roots_folder().is_relative_to(tmp_path)
    _, files = completed(tmp_path, 'packages = ["default-jre-headless"]', 'command = ["java"]')
    assert files.find("/etc/ssl/certs/java/cacerts").size > 50_000
    assert not files.find("/janus-stand-ins")
