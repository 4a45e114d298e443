"""Janus without a checkout: from a wheel, and from a Git address."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from pymemcache import Client

from tests.examples.transcripts import perform, read_steps
from tests.support import ROOT, free_port
from tests.support.sources import not_sources

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation"]
UNSHIPPED = ("tests", "tools", "build", "composer")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A repository of the tree as it is now, committed or not."""
    copy = tmp_path_factory.mktemp("source") / "janus"
    shutil.copytree(ROOT, copy, ignore=not_sources)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]):
        run(*git, *command, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, checkout)
    return next(folder.glob("*.whl"))


def install(what, folder):
    """An environment that borrows the dependencies of this one, but not its janus."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run(*PIP, "--python", folder / "bin/python", "install", *OFFLINE, "--ignore-installed", what)
    return folder / "bin/janus"


def newcomer(home):
    """The environment of a user with an empty cache."""
    ours = ("JANUS_CACHE", "XDG_CACHE_HOME", "PYTHONPATH", "VIRTUAL_ENV")
    kept = {name: value for name, value in os.environ.items() if name not in ours}
    return kept | {"XDG_CACHE_HOME": str(home / "ca che")}


def test_the_wheel_has_every_source_and_no_test(checkout, wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    tracked = run("git", "ls-files", "-z", "*/*", cwd=checkout).split("\0")[:-1]
    wanted = {f"composer/tree/{name}" for name in tracked if name.split("/")[0] not in UNSHIPPED}
    assert wanted == {name for name in names if name.startswith("composer/tree/")}
    assert {"binscan/scan.py", "composer/needs.txt", "composer/spec.schema.json"} < names


def test_two_installations_work_anywhere_with_a_cache_each(checkout, wheel, tmp_path):
    options = {"cwd": "/", "env": newcomer(tmp_path)}
    for name, source in {"my été-env": wheel, "other": f"git+file://{checkout}"}.items():
        janus = install(source, tmp_path / name)
        verdict = run(janus, "check", "memcached", **options)
        assert verdict.startswith(f"{tmp_path / name}/lib/")
    assert run(janus, "--version", **options) == "janus 0.1.0\n"
    assert f"Cache   {tmp_path}/ca che/janus\n" in run(janus, "doctor", **options)
    assert len(list(tmp_path.glob("ca che/janus/*/layouts"))) == 2

    run(install(wheel, tmp_path / "other"), "check", "hello", **options)
    assert len(list(tmp_path.glob("ca che/janus/*/layouts"))) == 3, "a new one in an old place"


@pytest.mark.long
def test_a_newcomer_follows_the_tutorial_and_goes_on(checkout, tmp_path):
    """With the real dependencies and sources, so it needs the network."""
    home = tmp_path / "mon été-dossier"
    shutil.copytree(checkout, home / "janus")
    environment = newcomer(home) | {"PATH": os.defpath}
    perform(
        read_steps((ROOT / "docs/guides/tutorial.md").read_text()), home, environment, timeout=1800
    )
    shutil.rmtree(home / "janus")
    installed = {path: path.stat().st_mtime_ns for path in home.glob("venv/**/composer/**/*")}

    def janus(arguments):
        return run(home / "venv/bin/janus", *arguments.split(), cwd=home, env=environment)

    at_once = ["run hello", "run hello --no-mpk", "bench call --system janus"]
    with ThreadPoolExecutor() as pool:
        first, second, figures = pool.map(janus, at_once)
    assert "[hello] hello" in first.lower()
    assert "[hello] hello" in second.lower()
    assert "call" in figures

    port = free_port()
    command = [
        home / "venv/bin/janus",
        "run",
        "memcached",
        f"--publish={port}:11211",
        "--timeout=60",
    ]
    with subprocess.Popen(command, cwd="/", env=environment, stdout=subprocess.PIPE) as server:
        try:
            assert any(line.startswith(b"[tenant] ") for line in server.stdout)
            with closing(Client(("127.0.0.1", port), timeout=60, default_noreply=False)) as client:
                assert (client.set("key", "value"), client.get("key")) == (True, b"value")
        finally:
            server.terminate()
    assert installed == {path: path.stat().st_mtime_ns for path in installed}
