"""Builds the Linux programs beside this file, and specs that run them."""

import json
import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from composer.host.toolchain import GCC
from tests.support import ROOT

HERE = Path(__file__).parent
BUILDS = {
    "glibc": (GCC, "-static"),
    "glibc-pie": (GCC, "-static-pie", "-fPIE"),
    "musl": ("musl-gcc", "-static"),
}


@cache
def _workspace():
    return tempfile.TemporaryDirectory(prefix="janus-linux-")


@cache
def program(name, build="glibc"):
    output = Path(_workspace().name, f"{name}-{build}")
    source = HERE / "programs" / f"{name}.c"
    command = [*BUILDS[build], "-O1", "-D_GNU_SOURCE", f"-I{ROOT}", source, "-o", output]
    subprocess.run(command, check=True)
    return output


def entry(name, **keys):
    def text(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{text(k)} = {text(v)}" for k, v in value.items()) + "}"
        return json.dumps(value, ensure_ascii=False, default=str)

    lines = [f"{key} = {text(value)}" for key, value in {"name": name, **keys}.items()]
    return "\n".join(["[[components]]", *lines, ""])


def instance(name, file, *arguments, **keys):
    usual = {"files": {"/bin/it": file}, "command": ["it", *arguments], "memory": "2M"}
    return entry(name, img="linux", **usual | keys)


def write_spec(folder, *entries):
    spec = folder / "system.toml"
    spec.write_text("\n".join(entries), "utf-8")
    return spec


def lines_of(console, name):
    return re.findall(rf"(?m)^\[{re.escape(name)}\] (.*)$", console)


def fault_of(console, name):
    found = re.search(rf"(?m)^janus: {re.escape(name)}: fault: (.*) \(thread \d+\)$", console)
    return found and found[1]
