"""Builds Spin's verifier for one scenario of tests/model/, and reads its verdict."""

import os
import re
import subprocess
from dataclasses import dataclass

from tests.support import ROOT

MODEL = ROOT / "tests/model"
# Each has a file of its own. The other scenarios are those of janus.pml.
SMALL_MODELS = ["shootdown", "flat"]
MAX_DEPTH = 200_000
MAX_MEGABYTES = 2048

# Spin says "errors: 0" after each of these too.
_CUT_SHORT = re.compile("max search depth too small|Search not completed|out of memory|MEMLIM")


@dataclass(frozen=True)
class Verdict:
    output: str

    @property
    def broken_rule(self):
        found = re.search(r"assertion violated (\w+) \(at depth", self.output)
        return found and found[1]

    @property
    def holds(self):
        """Every state was visited, and none breaks a rule."""
        return (
            "Full statespace search" in self.output
            and re.search(r"errors: 0$", self.output, re.MULTILINE) is not None
            and not _CUT_SHORT.search(self.output)
        )

    @property
    def states(self):
        return int(float(re.search(r"(\S+) states, stored", self.output)[1]))


def build_verifier(folder, scenario):
    model = MODEL / f"{scenario if scenario in SMALL_MODELS else 'janus'}.pml"
    _run(folder, "spin", f"-DSCENARIO={scenario}", "-DAT_RUN_TIME", "-a", model)
    flags = ["-O1", "-DSAFETY", "-DNOREDUCE", f"-DMEMLIM={MAX_MEGABYTES}"]
    _run(folder, "gcc", "-w", *flags, "pan.c", "-o", "pan")
    return folder / "pan"


def search(verifier, without="nothing", max_depth=MAX_DEPTH):
    source = verifier.with_suffix(".c").read_text()
    number = re.search(rf'case (\d+): Printf\("{without}"\)', source)[1]
    return Verdict(_run(verifier.parent, verifier, f"-m{max_depth}", "-n", WITHOUT=number))


def _run(folder, *command, **variables):
    done = subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
