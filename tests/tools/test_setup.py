"""tools/setup.sh's choice of packages, against stand-ins for dpkg, apt-get and sudo."""

import os
import shutil
import subprocess

import pytest

from tests.support import ROOT

STAND_INS = {
    "dpkg-query": """shift 2
        for package; do
            case " $MISSING " in *" $package "*) ;; *) printf 'installed:%s ' "$package" ;; esac
        done""",
    "dpkg": 'echo "$ARCHITECTURE"',
    "id": 'echo "$USER_ID"',
    "sudo": 'echo sudo; exec "$@"',
    "apt-get": 'echo "apt-get $*"; exit "$APT_STATUS"',
}


@pytest.fixture
def setup(tmp_path):
    """Runs the script in a checkout whose Python environment is up to date."""
    checkout = tmp_path / "my checkout"
    for folder in ("tools", "composer", ".venv/bin", "path"):
        (checkout / folder).mkdir(parents=True)
    for name in ("tools/setup.sh", "composer/needs.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, checkout / name)
    scripts = {f"path/{name}": text for name, text in STAND_INS.items()}
    for name, text in (scripts | {".venv/bin/janus": "", ".venv/bin/python": ""}).items():
        (checkout / name).write_text(f"#!/bin/sh\n{text}\n")
        (checkout / name).chmod(0o755)
    stamp = "{ pwd -P; cksum <pyproject.toml; } >.venv/stamp"
    subprocess.run(["sh", "-c", stamp], cwd=checkout, check=True)

    def run(*arguments, **changes):
        environment = {"ARCHITECTURE": "amd64", "USER_ID": "1000", "APT_STATUS": "0"} | changes
        environment["PATH"] = f"{checkout / 'path'}:{os.defpath}"
        command = ["sh", checkout / "tools/setup.sh", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


def test_nothing_missing_means_nothing_done(setup):
    done = setup()
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize(("user_id", "uses_sudo"), [("0", False), ("1000", True)])
def test_only_missing_packages_are_named_and_installed(setup, user_id, uses_sudo):
    done = setup(MISSING="nasm python3", USER_ID=user_id)
    assert done.returncode == 0
    assert "installing system packages: nasm python3\n" in done.stderr
    assert done.stdout.endswith("=300 nasm python3\n")
    assert ("sudo" in done.stdout) == uses_sudo


def test_only_other_architectures_need_the_cross_compiler(setup):
    cross = "gcc-x86-64-linux-gnu"
    assert cross in setup(MISSING=cross, ARCHITECTURE="arm64").stdout
    assert cross not in setup(MISSING=cross).stdout


def test_failed_install_fails_setup(setup):
    done = setup(MISSING="nasm", APT_STATUS="100")
    assert done.returncode == 2
    assert "could not install: nasm" in done.stderr
    assert "sudo tools/in-debian.sh" in done.stderr


def test_root_can_install_the_packages_and_leave_the_checkout_alone(setup, tmp_path):
    (tmp_path / "my checkout/.venv/stamp").unlink()
    done = setup("--packages", MISSING="nasm", USER_ID="0")
    assert (done.returncode, done.stderr) == (0, "setup: installing system packages: nasm\n")


@pytest.mark.skipif(os.geteuid() != 0, reason="a chroot needs root")
def test_no_chroot_is_made_among_other_files(tmp_path):
    (tmp_path / "notes").write_text("mine")
    command = [ROOT / "tools/in-debian.sh", "true"]
    environment = os.environ | {"JANUS_DEBIAN": str(tmp_path)}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 2
    assert "holds other files" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes"]
