"""Runs C on the host with all of lib/posix, under sanitizers."""

from composer.paths import SOURCE_ROOT
from tests.support import run_host_c

HOST = SOURCE_ROOT / "tests/lib/posix/host"


def run_with_layer(*sources, args=(), timeout=120):
    layer = sorted((SOURCE_ROOT / "lib/posix").rglob("*.c"))
    return run_host_c([*sources, HOST / "platform.c", HOST / "storage.c", *layer], args=args, timeout=timeout)
