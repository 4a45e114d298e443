"""Copies of the checkout."""

from fnmatch import fnmatch
from pathlib import Path

from composer.paths import SOURCE_ROOT


def not_sources(folder, names):
    """For copytree's `ignore`. Only at the top does build/ hold outputs."""
    top = ("build", "tests") if Path(folder) == SOURCE_ROOT else ()
    patterns = (".*", "__pycache__", "*.egg-info", *top)
    return [name for name in names if any(fnmatch(name, pattern) for pattern in patterns)]
