"""Imports point one way. pyproject.toml has the order, for import-linter."""

import subprocess
import sys
from pathlib import Path

from composer.errors import JanusError

_LINTER = Path(sys.executable).with_name("lint-imports")


def check_imports(root: Path) -> list[str]:
    """The lines of the report, if it has a finding."""
    if not _LINTER.exists():
        raise JanusError("import-linter is not installed; `make setup` installs it")
    done = subprocess.run([_LINTER, "--no-cache"], cwd=root, capture_output=True, text=True)
    return (done.stdout + done.stderr).splitlines() if done.returncode else []
