"""Runs the `console` blocks of a Markdown page in one shell, as a reader would."""

import os
import re
import subprocess
from dataclasses import dataclass, field

from tests.support import JANUS

_END = "--- the command ended with"


@dataclass
class Step:
    command: str
    shown: list = field(default_factory=list)  # some of its lines; "..." stands for anything


def read_steps(markdown):
    steps = []
    for block in re.findall(r"(?ms)^```console\n(.*?)^```", markdown):
        lines = iter(block.splitlines())
        for line in lines:
            if not line.startswith("$ "):
                steps[-1].shown.append(line)
                continue
            steps.append(Step(line.removeprefix("$ ")))
            if line.endswith("<<'EOF'"):
                steps[-1].command += "\n".join(["", *iter(lines.__next__, "EOF"), "EOF"])
    assert steps
    return steps


def perform(steps, folder, environment=None, timeout=600):
    """Each command must print what is shown, and succeed unless the next asks for its status."""
    script = "".join(f'{step.command}\ns=$?; echo "{_END} $s"; (exit $s)\n' for step in steps)
    output = subprocess.run(
        ["bash", "-c", script],
        cwd=folder,
        env=environment or os.environ | {"PATH": f"{JANUS.parent}:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=timeout,
    ).stdout
    results = re.findall(rf"(?s)(.*?){_END} (\d+)\n", output)
    following = [*(step.command for step in steps[1:]), ""]
    for step, then, (printed, status) in zip(steps, following, results, strict=True):
        assert status == "0" or then == "echo $?", f"$ {step.command}\n{printed}"
        assert_shows(step, printed)


def assert_shows(step, printed):
    lines = iter(printed.splitlines())
    for shown in step.shown:
        pattern = re.compile(".*".join(map(re.escape, shown.split("..."))))
        assert any(map(pattern.fullmatch, lines)), f"{shown}\n$ {step.command}\n{printed}"
