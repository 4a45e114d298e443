"""Builds from a copy of Janus, with a cache of its own."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from composer.paths import CHECKOUT_CACHE, cache_dir
from tests.support import ROOT
from tests.support.sources import not_sources

ELSEWHERE = {
    "LC_ALL": "tr_TR.ISO-8859-9",
    "TZ": "Pacific/Kiritimati",
    "PYTHONHASHSEED": "4711",
    "SOURCE_DATE_EPOCH": "1700000000",
}


def copy_with_other_times(source, target):
    def copy(original, path):
        shutil.copy(original, path)
        os.utime(path, (10**9, 10**9))

    shutil.copytree(source, target, ignore=not_sources, copy_function=copy)


def lend_sources(home):
    """Spares a new JANUS_CACHE the download."""
    cache = home / CHECKOUT_CACHE
    cache.mkdir(parents=True, exist_ok=True)
    (cache_dir() / "sources").mkdir(exist_ok=True)
    if not (cache / "sources").exists():
        (cache / "sources").symlink_to(cache_dir() / "sources")


@dataclass(frozen=True)
class Checkout:
    root: Path
    cache: Path

    @classmethod
    def make(cls, folder):
        checkout = cls(folder / 'it\'s a "copy" é', folder / "my $cache")
        copy_with_other_times(ROOT, checkout.root)
        lend_sources(checkout.cache)
        return checkout

    def build(self, spec):
        """The image, and the names of the files that steps made, without their hashes."""
        steps, image = self.cache / CHECKOUT_CACHE / "build.ninja", self.cache / "out.img"
        log = steps.with_name(".ninja_log")
        before = set(log.read_text().splitlines()) if log.exists() else set()
        search = {"PYTHONPATH": str(self.root / "tools"), "JANUS_CACHE": str(self.cache)}
        command = [sys.executable, "-m", "composer", "build", spec, "-o", image]
        environment = os.environ | ELSEWHERE | search
        subprocess.run(command, cwd=self.root, env=environment, umask=0o077, check=True)
        assert str(ROOT / "kernel") not in steps.read_text(errors="replace")
        lines = set(log.read_text().splitlines()) - before
        made = (Path(line.split("\t")[3]) for line in lines if not line.startswith("#"))
        return image.read_bytes(), sorted(
            each.stem.rpartition("-")[0] + each.suffix for each in made
        )
