"""`janus run` in the background, as in a user's other terminal."""

import json
import os
import re
import shlex
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support import JANUS, run_janus

HERE = Path(__file__).parent
PATIENCE = 300


@dataclass
class Run:
    process: subprocess.Popen
    log: Path
    environment: dict
    patience: int

    @property
    def output(self):
        return self.log.read_text()

    def until(self, condition):
        """There is no event for another process's state, so it asks again and again."""
        deadline = time.monotonic() + self.patience
        while True:
            has_ended = self.process.poll() is not None
            if answer := condition():
                return answer
            assert "Traceback" not in self.output, self.output
            assert not has_ended and time.monotonic() < deadline, self.output
            time.sleep(0.1)

    def wait_for(self, pattern):
        return self.until(lambda: re.search(pattern, self.output))

    def status(self, *arguments):
        return run_janus("status", *arguments, env=self.environment)

    def snapshot_when(self, condition):
        """The first from `janus status --watch` for which it holds, with components by name."""
        self.wait_for("janus: protection keys")
        socket = f"janus/{self.process.pid}.*"
        self.until(lambda: "will not find" in self.output or any(self.log.parent.glob(socket)))
        command = [JANUS, "status", str(self.process.pid), "--json", "--watch"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=self.environment) as watch:
            try:
                snapshot = None
                for snapshot in map(json.loads, watch.stdout):
                    snapshot["by_name"] = {each["name"]: each for each in snapshot["components"]}
                    if condition(snapshot):
                        return snapshot
                raise AssertionError(f"{snapshot}\n{self.output}")
            finally:
                watch.kill()

    def gdb_command(self, *commands):
        """The one that was printed."""
        printed = shlex.split(self.wait_for(r"janus:   (gdb.*)\n")[1])
        return [*printed, "-nx", "-batch", *(word for each in commands for word in ("-ex", each))]

    def gdb(self, *commands):
        """Each command's output."""
        spaced = [word for each in commands for word in (r"echo \n-----\n", each)]
        done = subprocess.run(
            self.gdb_command(*spaced),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            cwd="/",
            env=os.environ | {"LC_ALL": "C.UTF-8"},
            timeout=PATIENCE,
        )
        print(done.stdout)
        assert "Traceback" not in self.output + done.stdout
        assert "Python Exception" not in done.stdout
        return done.stdout.split("\n-----\n")[1:]


@contextmanager
def running(folder, spec, *flags, open_files=None, patience=PATIENCE, **variables):
    """Runs that share a `folder` are found together, and apart from all others."""
    environment = os.environ | {"XDG_RUNTIME_DIR": str(folder)} | variables
    log = folder / f"{time.monotonic_ns()}.log"
    command = [JANUS, "run", HERE / spec, f"--timeout={patience}", *map(str, flags)]
    if open_files:
        command = ["prlimit", f"--nofile={open_files}", *command]
    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=environment) as process,
    ):
        try:
            yield Run(process, log, environment, patience)
        finally:
            process.terminate()
