"""The systems that take the random steps, and the search for where two of them differ.

`python -m tests.lib.posix.random.systems TOPIC FIRST COUNT` compares the host's Linux with the
layer, and prints the shortest steps that show each difference.
"""

import re
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from bench.harness.linux.image import cpio, kernel
from composer.paths import SOURCE_ROOT
from composer.run.qemu import find_qemu
from tests.lib.posix.host_build import layer_object
from tests.support import compile_host_c, run_system, variant

HERE = Path(__file__).parent
HOSTS = HERE / "hosts"
STEPS = [each for each in sorted((HERE / "calls").glob("*.c")) if each.name != "native.c"]

_STEP_COUNT = 120
_PATIENCE = 900
_NO_NAMESPACES = 77
_NOTICE = r"port \d+ works on loopback, .*\n"


@cache
def _folder():
    return tempfile.TemporaryDirectory(prefix="janus-random-")


@cache
def _linux_program():
    program = Path(_folder().name) / "calls"
    sources = [*STEPS, HERE / "calls/native.c", HOSTS / "seclusion.c"]
    flags = ["-static", "-D_GNU_SOURCE", f"-I{SOURCE_ROOT}"]
    subprocess.run(["gcc", *flags, *sources, "-o", program], check=True)
    return program


@cache
def _steps_object():
    return compile_host_c(STEPS, cflags=["-O0", "-r", "-fno-pie"], with_tables=False)


def layer_program(names=("layer.c",), first=()):
    """What comes `first` on the linker's line takes the place of the layer's own."""
    objects = [*first, str(_steps_object()), str(layer_object())]
    return compile_host_c([HOSTS / name for name in names], cflags=["-pthread", *objects])


def run_program(program, settings):
    """With what it says as it fails, so that a crash shows as a difference."""
    environment = {name: str(value) for name, value in settings.items()}
    done = subprocess.run(
        [program], env=environment, capture_output=True, errors="replace", timeout=_PATIENCE
    )
    output = re.sub(_NOTICE, "", done.stdout)
    return output + (f"\nstatus {done.returncode}: {done.stderr}" if done.returncode else "")


def on_layer(**settings):
    return run_program(layer_program(), settings)


def on_guest(**settings):
    """The benchmarks' Linux, which gives its first program its command line as the environment."""
    archive = Path(_folder().name) / "initramfs"
    archive.write_bytes(cpio({"init": _linux_program()}))
    words = " ".join(f'{name}="{value}"' for name, value in settings.items())
    command = [find_qemu(), "-nodefaults", "-no-reboot", "-display", "none", "-serial", "stdio"]
    command += ["-m", "256", "-kernel", kernel(), "-initrd", archive, "-append"]
    command += [f"console=ttyS0 loglevel=0 panic=-1 mitigations=off cryptomgr.notests {words}"]
    return subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True, timeout=_PATIENCE)


def on_linux(**settings):
    """The host's, unless it forbids namespaces."""
    output = run_program(_linux_program(), settings)
    return on_guest(**settings) if output.startswith(f"\nstatus {_NO_NAMESPACES}:") else output


def on_janus(mpk=True, **settings):
    params = ", ".join(f'{name} = "{value}"' for name, value in settings.items())
    folder = Path(_folder().name)
    spec = variant(HERE / "calls.toml", folder, {"params = {}": f"params = {{{params}}}"})
    result = run_system(spec, mpk=mpk, timeout=_PATIENCE)
    console = result.console
    assert result.status == 0, console[-3000:]
    return re.sub(_NOTICE, "", "".join(re.findall(r"^\[calls\] (.*\n)", console, re.MULTILINE)))


def digests(output):
    found = re.findall(r"^seed (\w+) (\d+) (\w+)$", output, re.MULTILINE)
    return {(topic, int(seed)): digest for topic, seed, digest in found}


def differing_seeds(system, topics, first, count, linux=on_linux):
    settings = {"topics": ",".join(topics), "first": first, "count": count}
    reference, output = linux(**settings), system(**settings)
    expected, found = digests(reference), digests(output)
    assert len(expected) == len(topics) * count, reference[-2000:]
    assert list(found) == list(expected) and "\nstatus " not in output, output[-6000:]
    for (topic, seed), digest in found.items():
        # A busy Linux may put off the loopback's work, or choose the same port twice.
        again = (linux(topics=topic, first=seed, count=1) for _ in range(2))
        if digest != expected[topic, seed] and all(digest not in each for each in again):
            yield topic, seed


def _compare(systems, topic, seed, steps):
    """The lines that they agree on, and each one's next, if there is one."""
    settings = {"topics": topic, "first": seed, "count": 1, "steps": " ".join(map(str, steps))}
    traces = [system(**settings).strip().split("\nstep ") for system in systems]
    for index, pair in enumerate(zip(*traces, strict=False)):
        if pair[0] != pair[1]:
            return traces[0][:index], pair
    return traces[0], None


def explain(system, topic, seed, shortens=True):
    systems, steps = (on_linux, system), list(range(_STEP_COUNT))
    agreed, pair = _compare(systems, topic, seed, steps)
    if pair is None:
        return f"{topic} {seed} differs only after the seeds before it"
    last = int(re.search(r"\d+", pair[0])[0])
    steps = steps[: last + 1]
    for size in (16, 4, 1, 1) if shortens else ():
        for start in reversed(range(0, len(steps), size)):
            fewer = steps[:start] + steps[start + size :]
            shorter = _compare(systems, topic, seed, fewer)
            if shorter[1]:
                steps, (agreed, pair) = fewer, shorter
    lines = [f"{topic} {seed}", *(f"       {line}" for line in agreed if line[0].isdigit())]
    return "\n".join([*lines, f"Linux: {pair[0]}", f"Janus: {pair[1]}"])


if __name__ == "__main__":
    for each in differing_seeds(on_layer, [sys.argv[1]], int(sys.argv[2]), int(sys.argv[3])):
        print(explain(on_layer, *each), end="\n\n", flush=True)
