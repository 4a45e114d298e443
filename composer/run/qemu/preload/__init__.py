"""The library that QEMU preloads if ports are published. Its sources say why."""

import functools
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from composer.errors import JanusError
from composer.host import toolchain

_SOURCES = [str(Path(__file__).with_name(name)) for name in ("sockets.c", "replies.c")]


@contextmanager
def library() -> Iterator[int]:
    """By descriptor, since LD_PRELOAD cannot hold a path with a space or a colon."""
    with open(os.memfd_create("preload"), "wb") as file:
        file.write(_compiled())
        file.flush()
        yield file.fileno()


def environment(descriptor: int, lent_sockets: int | None, has_aliases: bool) -> dict[str, str]:
    others = os.environ.get("LD_PRELOAD", "")
    return os.environ | {
        "LD_PRELOAD": f"{others} /dev/fd/{descriptor}".strip(),
        "JANUS_LENT_SOCKETS": str(-1 if lent_sockets is None else lent_sockets),
        **({"JANUS_ALIASES": "1"} if has_aliases else {}),
    }


@functools.cache
def _compiled() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "sockets.so")
        flags = ["-O2", "-shared", "-fPIC", "-o", str(output)]
        done = toolchain.run([toolchain.HOST_GCC, *flags, *_SOURCES])
        if done.returncode != 0:
            raise JanusError(
                "publishing ports takes gcc and the Debian package libc6-dev; "
                f"`janus doctor` lists all that is missing\n{done.stderr.strip()}"
            )
        return output.read_bytes()
