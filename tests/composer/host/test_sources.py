"""Which apt repositories third-party code comes from, and which versions are accepted."""

import subprocess

import pytest

from composer.errors import JanusError
from composer.host import apt, sources
from composer.paths import cache_dir

ONE_LINE = """
deb http://127.0.0.1/debian bookworm main contrib
deb [arch=amd64] http://127.0.0.1/security bookworm-security main
deb http://127.0.0.1/debian bookworm-backports main
deb http://127.0.0.1/vendor bookworm stable
"""
DEB822 = """
Types: deb
URIs: http://127.0.0.1/debian
Suites: bookworm bookworm-backports
Components: main contrib

Types: deb
URIs: http://127.0.0.1/security
Suites: bookworm-security
Components: main

Types: deb
URIs: http://127.0.0.1/vendor
Suites: nodistro
Components: main
"""


@pytest.mark.parametrize(("name", "text"), [("a.list", ONE_LINE), ("a.sources", DEB822)])
def test_archives_are_found_before_apt_has_any_lists(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    folders = {"Etc::SourceList": "/dev/null", "Etc::SourceParts": tmp_path}
    folders |= {"State::Lists": tmp_path, "Cache": tmp_path}
    options = [f"-oDir::{key}={value}" for key, value in folders.items()]
    command = ["apt-get", *options, "indextargets", "--no-release-info"]
    targets = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert apt.debian_archives(targets, "bookworm") == [
        ("http://127.0.0.1/debian/", "bookworm"),
        ("http://127.0.0.1/security/", "bookworm-security"),
    ]


def test_with_lists_the_origin_and_codename_decide():
    stanza = "Repo-URI: {}\nRelease: {}\nCodename: bookworm\nOrigin: {}\nComponent: main\n\n"
    targets = stanza.format("a", "bookworm", "Vendor") + stanza.format("b", "oldstable", "Debian")
    assert apt.debian_archives(targets, "bookworm") == [("b", "bookworm")]


@pytest.mark.parametrize("version", ["1.2.3-1", "1:1.2.5-3+deb12u1", "1.2-1"])
def test_the_ported_series_is_accepted_and_no_other(version):
    sources.check_version("musl", f"Source: musl\nVersion: {version}\n")
    for other in ("1.20", "1.3", "11.2"):
        with pytest.raises(JanusError, match=r"needs musl 1\.2, but apt offers"):
            sources.check_version("musl", f"Version: {version.replace('1.2', other)}\n")


def test_a_failed_fetch_says_why_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("JANUS_CACHE", str(tmp_path))
    monkeypatch.setattr(apt, "debian_archives", lambda *_: [(f"file:{tmp_path}/", "bookworm")])
    with pytest.raises(JanusError, match=r"(?s)cannot fetch Debian's source of lwip.*E: "):
        sources.unpacked_source("lwip")
    assert list((cache_dir() / "sources").iterdir()) == []
