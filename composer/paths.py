"""Where Janus's own sources are, and where builds go."""

import functools
import hashlib
import os
from pathlib import Path

from composer.files import real_path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries kernel/, lib/ and the rest inside the package: pyproject.toml lists them.
IS_INSTALLED = (PACKAGE / "tree").is_dir()
SOURCE_ROOT = PACKAGE / "tree" if IS_INSTALLED else PACKAGE.parent
CHECKOUT_CACHE = "janus-checkout"
PROJECT_SPEC = "system.toml"


def cache_dir() -> Path:
    """The folder for fetched sources, objects and images. It may not exist yet."""
    if IS_INSTALLED:
        return cache_home() / _installation()
    # Builds overwrite and delete freely, and the chosen folder may hold a user's files too.
    return cache_home() / CHECKOUT_CACHE if os.environ.get("JANUS_CACHE") else cache_home()


def cache_home() -> Path:
    """The folder that users know. Each installation has a cache of its own in it."""
    if chosen := os.environ.get("JANUS_CACHE"):
        return real_path(Path(chosen))
    if not IS_INSTALLED:
        return SOURCE_ROOT / "build"
    shared = os.environ.get("XDG_CACHE_HOME", "")
    home = shared if os.path.isabs(shared) else os.path.expanduser("~/.cache")
    return real_path(Path(home, "janus"))


@functools.cache
def _installation() -> str:
    """By place and content: an installer may give changed files older time stamps."""
    digest = hashlib.sha256(os.fsencode(PACKAGE))
    for record in sorted(PACKAGE.parent.glob("janus-*.dist-info/RECORD")):
        digest.update(record.read_bytes())
    return f"janus-{digest.hexdigest()[:16]}"
