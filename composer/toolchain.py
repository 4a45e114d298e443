"""The outside programs that a build runs."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

from composer.errors import JanusError

GCC = "x86_64-linux-gnu-gcc"
AR = "x86_64-linux-gnu-ar"
NM = "x86_64-linux-gnu-nm"
OBJCOPY = "x86_64-linux-gnu-objcopy"
NASM = "nasm"
NINJA = "ninja"
BUILD_TOOLS = (GCC, AR, NM, OBJCOPY, NASM, NINJA)

_DEBIAN_PACKAGES = {
    GCC: "gcc" if os.uname().machine == "x86_64" else "gcc-x86-64-linux-gnu",
    AR: "binutils-x86-64-linux-gnu",
    NM: "binutils-x86-64-linux-gnu",
    OBJCOPY: "binutils-x86-64-linux-gnu",
    NASM: "nasm",
    NINJA: "ninja-build",
    "apt-get": "apt",
    "dpkg-source": "dpkg-dev",
}


def require(*programs: str) -> None:
    missing = [
        f"{program} is not installed: run `make setup`, "
        f"or install the Debian package {_DEBIAN_PACKAGES[program]}"
        for program in programs
        if not shutil.which(program)
    ]
    if missing:
        raise JanusError("\n".join(missing))


def environment() -> dict[str, str]:
    """Untranslated messages, since we read some, and no headers or libraries from the host."""
    ignored = ("CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH", "NASMENV")
    return {name: value for name, value in os.environ.items() if name not in ignored} | {
        "LC_ALL": "C"
    }


def run(
    argv: list[str], cwd: Path | None = None, stdin: str = ""
) -> subprocess.CompletedProcess[str]:
    require(argv[0])
    return subprocess.run(
        argv,
        cwd=cwd,
        input=stdin,
        env=environment(),
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        check=False,
    )


@functools.cache
def gcc_include() -> Path:
    """The compiler's own headers: <stddef.h>, <immintrin.h> and the like."""
    return Path(run([GCC, "-print-file-name=include"]).stdout.strip()).resolve()
