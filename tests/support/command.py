"""Runs the installed `janus` command, as a user would."""

import subprocess
import sys
from pathlib import Path

from composer.paths import SOURCE_ROOT

JANUS = Path(sys.executable).with_name("janus")


def run_janus(*arguments, timeout=600, cwd=SOURCE_ROOT, env=None):
    """The default timeout leaves room for a first build."""
    return subprocess.run(
        [JANUS, *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        timeout=timeout,
        cwd=cwd,
        env=env,
    )
