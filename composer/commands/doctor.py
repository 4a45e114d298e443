"""`janus doctor`"""

import argparse
import glob
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass

from composer.errors import JanusError
from composer.host import release, toolchain
from composer.paths import PACKAGE, SOURCE_ROOT, cache_home
from composer.terminal import FOUND_STATUS, say

SUMMARY = "name what this machine lacks, and the command that installs it"
EXAMPLES = ("janus doctor",)

REQUIRED = {"build": "Building", "fetch": "Fetching sources", "run": "Booting"}
OPTIONAL = {
    "linux": "Only for packages and oci",
    "gdb": "Only for --gdb",
    "iso": "Only for ISO images",
    "bench": "Only for benchmarks",
    "test": "Only for Janus's own tests",
}
_ELSEWHERE = """
Janus is made for Debian 12 and 13. On another Linux, install debootstrap and Debian's archive
keyring. Then, in a checkout of Janus, this runs any command in a Debian chroot:
  sudo tools/in-debian.sh make run"""


@dataclass(frozen=True)
class Need:
    purpose: str
    package: str
    probe: str

    def is_met(self) -> bool:
        if self.package.startswith("gcc") and os.environ.get("JANUS_CC"):
            return True
        return bool(glob.glob(self.probe) if "/" in self.probe else shutil.which(self.probe))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run(_options: argparse.Namespace) -> int:
    missing = [need for need in _needs() if not need.is_met()]
    has_apt = shutil.which("apt-get") is not None
    for purpose, title in (REQUIRED | OPTIONAL).items():
        lacking = [need for need in missing if need.purpose == purpose]
        say(
            f"{title:28}{'lacks ' + ', '.join(each.probe for each in lacking) if lacking else 'ok'}"
        )
        if lacking and purpose in OPTIONAL and has_apt:
            say(f"{'':28}{_install(lacking)}")
    say(f"\nHost    {release.HOST_NAME}\nCache   {cache_home()}\nManual  {SOURCE_ROOT / 'docs'}")
    say(f"Schema  {PACKAGE / 'spec.schema.json'}\n")
    required = [need for need in missing if need.purpose in REQUIRED]
    remedy = f"To build and boot, run:\n  {_install(required)}"
    faults = [remedy if has_apt else "Janus cannot build here."] if required else []
    faults += _other_faults(has_compiler=not any(n.package.startswith("gcc") for n in required))
    say("\n".join(faults) or "Janus can build and boot here.")
    if not release.IS_SUPPORTED:
        say(_ELSEWHERE)
    return FOUND_STATUS if faults else 0


def _needs() -> list[Need]:
    hosts = {"all"} if os.uname().machine == "x86_64" else {"all", "cross"}
    rows = [line.split() for line in (PACKAGE / "needs.txt").read_text().splitlines()]
    return [Need(row[0], row[2], row[3]) for row in rows if row[0] != "#" and row[1] in hosts]


def _install(needs: list[Need]) -> str:
    sudo = "sudo " if os.geteuid() else ""
    return f"{sudo}apt-get install {' '.join(need.package for need in needs)}"


def _other_faults(has_compiler: bool) -> Iterator[str]:
    try:
        if has_compiler:
            toolchain.gcc_identity()
    except JanusError as error:
        yield str(error)
    try:
        cache_home().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache_home()).close()
    except OSError as error:
        yield f"The cache cannot be written ({error.strerror}): set JANUS_CACHE to another folder."
