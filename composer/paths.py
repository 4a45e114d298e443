"""Where Janus's own sources are, and where builds go."""

import os
from pathlib import Path

SOURCE_ROOT = Path(__file__).resolve().parent.parent


def cache_dir() -> Path:
    """The folder for fetched sources, objects and images. It may not exist yet."""
    chosen = os.environ.get("JANUS_CACHE")
    return Path(chosen).resolve() if chosen else SOURCE_ROOT / "build"
