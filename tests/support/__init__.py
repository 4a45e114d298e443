"""What the tests of every area share: booting systems, and running C and `janus` on the host."""

from bench.harness.guests.ports import free_port
from composer.paths import SOURCE_ROOT as ROOT
from tests.support.command import JANUS, run_janus
from tests.support.host_c import compile_host_c, run_host_c
from tests.support.specs import variant
from tests.support.systems import Result, booted, build, run_system

__all__ = [
    "JANUS",
    "ROOT",
    "Result",
    "booted",
    "build",
    "compile_host_c",
    "free_port",
    "run_host_c",
    "run_janus",
    "run_system",
    "variant",
]
