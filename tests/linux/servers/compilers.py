"""Builds the servers beside this file with Debian's compilers, which run in roots on the host."""

import base64
import io
import shutil
import tarfile
import tempfile
from pathlib import Path

from composer.files import locked, unique_name
from composer.host.release import RELEASE
from composer.paths import cache_dir
from tests.linux.suites.on_linux import run_on_linux, unpack_root

HERE = Path(__file__).parent
_RECIPES = {
    "Server.java": ("default-jre-headless", "java -m jdk.compiler/com.sun.tools.javac.Main -d ."),
    "server.go": ("golang-go", "go build -o server"),
    "server.rs": ("rustc", "rustc --edition 2021 -O -C strip=symbols -o server"),
}
_MARK = "@@ built\n"


def compiled(name):
    """A folder with what the compiler makes of that source."""
    package, command = _RECIPES[name]
    identity = (HERE / name).read_text(), package, command, RELEASE
    done = cache_dir() / "servers" / unique_name(name, *identity)
    with locked(done.parent):
        if not done.exists():
            partial = done.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            with tarfile.open(
                fileobj=io.BytesIO(_build(package, f"{command} /suite/{name}"))
            ) as made:
                made.extractall(partial)
            partial.rename(done)
    return done


def _build(package, command):
    """The command can write nowhere on the host, so its files come as text."""
    script = f"mkdir /tmp/made && cd /tmp/made && {command} && printf '{_MARK}' && tar c . | base64"
    with tempfile.TemporaryDirectory(prefix="janus-compiler-") as root:
        unpack_root((package,), Path(root))
        output = run_on_linux(root, HERE, script, {"PATH": "/usr/bin:/bin", "HOME": "/tmp"})
    assert _MARK in output, output
    return base64.b64decode(output.partition(_MARK)[2])
