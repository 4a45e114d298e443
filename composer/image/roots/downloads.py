"""Works out which of Debian's packages a root needs, and fetches each one once."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from composer.errors import JanusError
from composer.host.apt import PrivateApt
from composer.host.release import RELEASE
from composer.spec.problems import near_miss, quoted

# Or else apt would choose a converter, which needs all of Perl.
MERGED_USR = ("usr-is-merged",) if RELEASE == "bookworm" else ()

_BASE = ("?essential", *MERGED_USR)  # every package may assume these
_FRESH_SECONDS = 3600
_INSTALL = (
    *("install", "--yes", "--no-install-recommends", "--no-install-suggests"),
    *("-o", "APT::Cmd::Pattern-Only=true"),
)


@dataclass(frozen=True)
class Package:
    name: str
    file: Path
    description: str  # its stanza in a list of packages


class Downloads:
    """The caller has the folder to itself."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._folder = folder
        stamp = folder / "updated"
        is_fresh = stamp.exists() and 0 <= time.time() - stamp.stat().st_mtime < _FRESH_SECONDS
        self._apt = PrivateApt(folder, "deb", updates=not is_fresh)
        if not is_fresh and not self._apt.update_errors:
            stamp.touch()
            self._apt.get(["autoclean"], "Debian's packages")

    def choose(self, names: Sequence[str]) -> list[Package]:
        """These, the essential ones, and all that they need."""
        plan = self._apt.run([*_INSTALL, "--simulate", "--", *_BASE, *names])
        if plan.returncode:
            raise self._refusal(names, plan.stdout + plan.stderr)
        chosen = re.findall(r"(?m)^Inst (\S+) \((\S+) ", plan.stdout)
        shown = self._apt.run(["show", *map("=".join, chosen)], "apt-cache").stdout
        packages = {}
        for stanza in shown.strip().split("\n\n"):
            fields = dict(re.findall(r"(?m)^([\w-]+): (.*)$", stanza))
            name, version = fields["Package"], fields["Version"].replace(":", "%3a")
            file = self._folder / f"cache/archives/{name}_{version}_{fields['Architecture']}.deb"
            packages[name] = Package(name, file, stanza)
        return sorted(packages.values(), key=lambda each: each.name)

    def fetch(self, names: Sequence[str]) -> None:
        try:
            self._apt.get([*_INSTALL, "--download-only", "--", *_BASE, *names], "Debian's packages")
        except JanusError:
            (self._folder / "updated").unlink(missing_ok=True)  # the archive may have moved on
            raise

    def _refusal(self, names: Sequence[str], output: str) -> JanusError:
        known = self._apt.run(["pkgnames"], "apt-cache").stdout.split()
        if self._apt.update_errors and not {"dpkg", *names} <= set(known):
            return self._apt.failure("Debian's list of packages")
        if found := re.search(r"(?m)^E: Unable to locate package (\S+)", output):
            alike = [each for each in known if each[:2] == found[1][:2]]
            hint = near_miss(found[1], alike)
            return JanusError(f"Debian {RELEASE} has no package {quoted(found[1])}{hint}")
        lines = re.findall(r"(?m)^(?:E: |Package | +\S).*", output)
        return JanusError("\n".join([f"cannot install {', '.join(names)}; apt says:", *lines[:12]]))
