"""A Linux guest in QEMU's emulator, whose CPU has protection keys even if the host's has none.

It runs this very Python on a contest's programs. Its ticks are the emulator's, and mean nothing.
"""

import pickle
import re
import subprocess
import sys
from pathlib import Path

from bench.harness.guests.console import booted
from bench.harness.linux import image as linux_image
from composer.run.qemu import Machine
from composer.run.qemu.accelerator import emulator
from tests.support import ROOT

PYTHON = [str(Path(sys.executable).resolve()), "-S", "-B"]
PRELUDE = f"""
import pickle, sys
sys.path.append({str(ROOT)!r})
from bench.harness.native.contest import hold
from composer.errors import JanusError
"""
LIST_MODULES = """
for module in list(sys.modules.values()):
    print(getattr(module, "__file__", ""), getattr(module, "__cached__", ""), sep="\\n")
"""
HOLD_ALL = """
for contest, rounds in pickle.load(open("/contests", "rb")):
    try:
        outcome = hold(contest, rounds)
    except JanusError as error:
        outcome = error
    print("outcome", pickle.dumps(outcome).hex(), "end", flush=True)
"""
INIT = f"""#!/bin/busybox sh
/bin/busybox mount -t proc proc /proc
/bin/busybox mount -t devtmpfs dev /dev
/bin/busybox mkdir -p /tmp
{" ".join(PYTHON)} /script
"""


def hold_in_guest(contests, rounds, folder):
    """For each contest, its results or its JanusError."""
    own = {
        "init": INIT.encode(),
        "script": (PRELUDE + HOLD_ALL).encode(),
        "contests": pickle.dumps([(contest, rounds) for contest in contests]),
    }
    files = {"bin/busybox": linux_image.busybox()}
    for name, content in own.items():
        files[name] = folder / name
        files[name].write_bytes(content)
    files |= {path.removeprefix("/"): Path(path) for path in _needed_files(contests)}
    (folder / "initramfs").write_bytes(linux_image.cpio(files))
    words = ("-initrd", str(folder / "initramfs"), "-append", "console=ttyS0 loglevel=0 panic=-1")
    machine = Machine(linux_image.kernel(), 1536, emulator("it has keys"), extra_arguments=words)
    with booted("the Linux guest", machine) as console:
        for count in range(len(contests)):
            console.wait_for(r"outcome \w+ end", count + 1)
        outcomes = re.findall(r"outcome (\w+) end", console.text)
    return [pickle.loads(bytes.fromhex(each)) for each in outcomes]


def _needed_files(contests):
    words = [
        PYTHON[0],
        *subprocess.check_output([*PYTHON, "-c", PRELUDE + LIST_MODULES], text=True).splitlines(),
    ]
    for contest in contests:
        words += [contest.linux_program, contest.linux_memcached or ""]
        words += [word for image in (contest.floor, *contest.images) for word in image.command]
    paths = {word for word in words if Path(word).is_file()}
    programs = [PYTHON[0], contests[0].floor.command[0], *(p for p in paths if p.endswith(".so"))]
    libraries = re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", *programs], text=True))
    return sorted({*paths, *libraries, "/etc/passwd"})
