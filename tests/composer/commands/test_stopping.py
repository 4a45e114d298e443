"""A signal ends any command at any moment: with its status, in silence, and with no child left."""

import os
import random
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import ROOT, run_janus

PATIENCE = 120
QUICK = ["--unit", "instructions", "--system", "janus"]

PRELUDE = """
import os, signal, sys, time
from composer import __main__, cli
def stop(*_): os.kill(os.getpid(), signal.SIGTERM)
"""
AWKWARD = {
    "in a finaliser": "type('Doomed', (), {'__del__': stop})()",
    "wrapped by Python": "type('Owner', (), {'part': type('Part', (), {'__set_name__': stop})()})",
    "swallowed": "try: stop()\n        except BaseException: pass",
    "with a clean-up that fails": "try: stop()\n        finally: raise ValueError",
    "twice at once": "try: stop()\n        finally: stop(); os.write(1, b'cleaned ')",
}
# Sends the signal at the main thread's Nth call or return, or else says how many there were.
AT_A_MOMENT = """
left = int(sys.argv.pop(1))
def count(*_, parent=os.getpid()):
    global left
    left -= 1
    if left == 0 and os.getpid() == parent:
        os.write(1, b"(signalled)")
        stop()
def counted(main=cli.main):
    sys.setprofile(count)
    status = main()
    sys.setprofile(None)
    print("events", -left)
    return status
cli.main = counted
sys.exit(__main__.main())
"""


def python(script, *arguments, **environment):
    command = [sys.executable, "-c", PRELUDE + script, *map(str, arguments)]
    options = {"capture_output": True, "text": True, "timeout": PATIENCE, "cwd": ROOT}
    return subprocess.run(command, env=os.environ | environment, **options)


def emulators_with(mark):
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_qemu = (process / "comm").read_text().startswith("qemu")
            if is_qemu and mark.encode() in (process / "environ").read_bytes():
                yield process.name


@pytest.mark.parametrize("moment", AWKWARD)
def test_an_awkward_moment(moment):
    done = python(
        f"def command():\n    try:\n        {AWKWARD[moment]}\n        time.sleep({2 * PATIENCE})\n"
        "    finally: os.write(1, b'unwound')\n"
        "cli.main = command\nsys.exit(__main__.main())"
    )
    expected = "cleaned unwound" if moment == "twice at once" else "unwound"
    assert (done.returncode, done.stdout, done.stderr) == (143, expected, "")


def test_a_later_signal_abandons_a_clean_up_that_hangs():
    done = python(
        "def command():\n    try: stop()\n    finally:\n"
        "        while True: stop(); time.sleep(0.01)\n"
        "cli.main = command\nsys.exit(__main__.main())"
    )
    assert (done.returncode, done.stderr) == (143, "")


@pytest.mark.parametrize(
    ("arguments", "moments"),
    [
        (["bench", "yield", *QUICK], 2),
        *(
            pytest.param(arguments, 6, marks=pytest.mark.long)
            for arguments in (
                ["bench", "call", *QUICK],
                ["bench", "memcached-udp", *QUICK],
                ["run", "bench/call/call.toml"],
                ["build", "bench/call/call.toml"],
                ["check", "bench/call/call.toml"],
            )
        ),
    ],
    ids=lambda value: "-".join(value[:2]) if isinstance(value, list) else None,
)
def test_any_moment_of_a_command(arguments, moments, tmp_path):
    assert run_janus(*arguments).returncode == 0  # builds
    events = int(re.search(r"events (\d+)", python(AT_A_MOMENT, 0, *arguments).stdout)[1])
    dice = random.Random(1)
    signalled = 0
    for index in range(moments):
        # Most events plan the build, and QEMU runs during the last few.
        moment = events - int(events ** dice.random()) if index % 2 else dice.randrange(events)
        done = python(AT_A_MOMENT, moment, *arguments, STOPPED_TEST=str(tmp_path))
        was_signalled = "(signalled)" in done.stdout
        signalled += was_signalled
        assert done.returncode == (128 + signal.SIGTERM if was_signalled else 0), done.stderr
        assert not re.search("Traceback|Exception|Warning|error", done.stderr), done.stderr
        assert not list(emulators_with(str(tmp_path)))
    assert signalled
