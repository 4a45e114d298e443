"""The flags of C tests that run on the host. The test harness and lint must agree on them."""

from collections.abc import Sequence
from pathlib import Path

from composer.paths import SOURCE_ROOT


def host_flags(test_folders: Sequence[Path]) -> list[str]:
    """A folder's compile_flags.txt adds flags, one a line, with paths from the checkout's root."""
    flags = ["-std=gnu11", "-Wall", "-Wextra"]
    for folder in test_folders:
        extra = folder / "compile_flags.txt"
        if extra.exists():
            flags += filter(None, map(str.strip, extra.read_text().splitlines()))
        flags.append(f"-I{folder}")
    return [*flags, f"-I{SOURCE_ROOT}", f"-I{SOURCE_ROOT / 'lib/include'}"]
