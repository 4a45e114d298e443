"""`janus exec`, as a script and a user at a terminal see it."""

import fcntl
import os
import random
import select
import shlex
import signal
import struct
import subprocess
import termios
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE
from types import SimpleNamespace

import pytest

from composer.build.objects import OUR_INCLUDE
from composer.debug.relay.remarks import Remarks
from composer.debug.relay.room import Ring
from composer.errors import JanusError
from composer.host.layout import read_layout
from composer.paths import cache_dir
from tests.composer.layouts import make_layout, member
from tests.kernel.hosted import needs_x86
from tests.lib.linux.instances import program
from tests.support import JANUS

pytestmark = needs_x86
PATIENCE = 300


def command(*steps, flags=()):
    return [JANUS, "exec", "--file", f"{program('command')}:/bin/it", *flags, "--", "it", *steps]


def run(*steps, flags=(), **more):
    more = {"stdout": PIPE, "stderr": PIPE} | ({} if "input" in more else {"stdin": PIPE}) | more
    return subprocess.run(command(*steps, flags=flags), timeout=PATIENCE, **more)


@contextmanager
def started(*steps, **streams):
    with subprocess.Popen(command(*steps), **streams) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    "flags", [(), pytest.param(("--cores=4", "--no-mpk"), marks=pytest.mark.long)]
)
def test_streams_are_separate_and_whole(flags):
    data = random.Random(1).randbytes(3_000_001)
    done = run("copy", "out=last", "err=\r\nno newline", "exit=7", flags=flags, input=data)
    assert done.returncode == 7
    assert done.stdout == data + b"last\n"
    assert done.stderr == data + b"\r\nno newline"


def test_words_and_variables_arrive_as_they_are_and_unasked_input_stays(tmp_path):
    (tmp_path / "input").write_text("for the next command\n")
    secret = random.randbytes(12).hex()
    flags = ("--env", f"A=b={secret}", "--env=PASSED", "--env=UNSET", "--workdir=/tmp")
    steps = [f"variable={name}" for name in ("A", "PASSED", "UNSET", "KEPT")]
    steps += [
        "folder",
        b'out=\xff "$x" --',
        "err=between\n",
        "call=500",
        "user=5",
        "to=/dev/stdout",
    ]
    with (tmp_path / "input").open() as given:
        ours = os.environ | {"PASSED": "on", "KEPT": "back"}
        done = run(*steps, flags=flags, env=ours, stdin=given, stderr=subprocess.STDOUT)
        assert given.read() == "for the next command\n"
    assert done.stdout.split(b"\n") == [
        *(f"A=b={secret}".encode(), b"PASSED=on", b"UNSET=(none)", b"KEPT=(none)", b"/tmp"),
        *(b'\xff "$x" --', b"between", b"setuid 0", b"reopened", b""),
    ]
    images = sorted(cache_dir().glob("images/exec-*.img"), key=lambda each: each.stat().st_size)
    assert images
    assert not any(secret.encode() in each.read_bytes() for each in images[:8])


def test_a_reader_that_leaves_gives_sigpipe():
    with started("flood", stdout=PIPE, stderr=PIPE) as process:
        assert process.stdout.readline() == b"more\n"
        process.stdout.close()
        assert (process.wait(PATIENCE), process.stderr.read()) == (128 + signal.SIGPIPE, b"")


@pytest.mark.long
def test_output_ends_when_the_command_closes_it_and_input_can_be_spliced():
    with started("splice", "close=1", "await=10", stdin=PIPE, stdout=PIPE) as process:
        process.stdin.write(bytes(300_000))
        process.stdin.close()
        assert process.stdout.read() == b"spliced 300000, then 0\n"
        assert process.poll() is None


@pytest.mark.long
@pytest.mark.parametrize(
    ("steps", "flags", "status", "words"),
    [
        (["raise=11"], [], 139, b"janus: it (pid 1) died of SIGSEGV"),
        (["raise=10"], [], 138, b""),
        (["hoard"], ["--memory=16M"], 137, b"memory"),
        (["await=10"], ["--timeout=1"], 124, b"janus: timeout"),
        ([], ["--workdir=/missing"], 126, b"/missing"),
    ],
)
def test_endings(steps, flags, status, words):
    done = run(*steps, flags=flags)
    assert done.returncode == status
    assert words in done.stderr and bool(words) == bool(done.stderr)


@pytest.mark.long
@pytest.mark.parametrize(("name", "status"), [("missing", 127), ("/text", 126)])
def test_a_command_that_cannot_start(tmp_path, name, status):
    (tmp_path / "text").write_text("words")
    words = [JANUS, "exec", f"--file={tmp_path}:/", "--", name]
    done = subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE)
    assert (done.returncode, done.stdout) == (status, "")
    assert done.stderr.startswith(f"janus: cannot run {name}")


@pytest.mark.long
def test_output_that_cannot_be_stored_is_an_error():
    with Path("/dev/full").open("wb") as full:
        done = run("out=lost", stdout=full)
    assert done.returncode == 125
    assert b"cannot write standard output: No space left" in done.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--file=nowhere:/x", "--", "x"], 'there is no "nowhere"'),
        (["--file=/bin/sh", "--", "x"], "is not HOST:GUEST"),
        pytest.param([], "name a command", marks=pytest.mark.long),
        pytest.param(["--memory=lots", "x"], "error: --memory must be", marks=pytest.mark.long),
        pytest.param(["--package=A B", "x"], "no name of a package", marks=pytest.mark.long),
    ],
)
def test_our_own_failures_give_125(words, cause):
    done = subprocess.run([JANUS, "exec", *words], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (125, "")
    assert cause in done.stderr and "exec.toml" not in done.stderr


@pytest.mark.parametrize(
    ("step", "status", "rest"),
    [("await=15", 3, b"got 15\n"), pytest.param("await=10", 130, b"", marks=pytest.mark.long)],
)
def test_ctrl_c_without_a_terminal_sends_sigterm(step, status, rest):
    with started(step, "exit=3", stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
        assert process.stdout.readline().startswith(b"waiting")
        process.send_signal(signal.SIGINT)
        assert (process.stdout.read(), process.stderr.read()) == (rest, b"")
        assert process.wait(PATIENCE) == status


@pytest.mark.long
def test_strace_goes_to_standard_error():
    done = run("out=a\tb", "to=/missing", flags=["--strace"])
    assert (done.returncode, done.stdout) == (90, b"a\tb\n")
    for line in (
        rb'[1] write(1, "a\tb\n", 4',
        b'[1] openat(AT_FDCWD, "/missing", O_WRONLY, 0',
        b") = -1 ENOENT\n",
        b"[1] exit_group(90) = ?\n",
    ):
        assert line in done.stderr


def test_console_lines_are_sorted_however_they_are_cut():
    console = b"janus: booted\n[it] \n[it] linux: oops\n[it] linux: the system call 9 gets ENOSYS\n"
    for cut in range(len(console)):
        remarks = Remarks("it", is_talkative=False)
        assert remarks.feed(console[:cut]) + remarks.feed(console[cut:]) == b"janus: oops\n"
        assert list(remarks.kept) == [b"janus: booted"]


@pytest.mark.long
def test_an_images_entry_point_user_and_folder_count(tmp_path):
    layer = [member("bin/it", program("command").read_bytes())]
    options = ("--config.entrypoint=it", "--config.cmd=folder", "--config.workingdir=/srv")
    make_layout(tmp_path / "my image", [layer], *options, "--config.user=9")
    for words, output in (([], "/srv\n"), (["--", "user=0"], "setuid -1\n")):
        line = [JANUS, "exec", "--oci", "my image:v1", *words]
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE)
        assert (done.returncode, done.stdout, done.stderr) == (0, output, "")


@pytest.mark.parametrize("count", [(1 << 17) + 1, (1 << 32) - 1])
def test_a_rings_counts_are_not_believed(count):
    layout = read_layout(["lib/relay/room.h"], OUR_INCLUDE)
    room = SimpleNamespace(layout=layout, place=lambda _: 0, word=lambda _: count)
    with pytest.raises(JanusError, match="overwritten"):
        Ring(room, "RELAY_OUTPUT").waiting()


def until(condition):
    """For what no event tells of."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Terminal:
    def __init__(self):
        self.master, self.slave = os.openpty()
        modes = termios.tcgetattr(self.slave)
        modes[6][termios.VERASE] = b"\b"
        termios.tcsetattr(self.slave, termios.TCSANOW, modes)
        self.usual = self.modes()
        self.resize(100, 30)
        self.unread = b""

    def modes(self):
        return termios.tcgetattr(self.slave)

    def resize(self, columns, rows):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, keys):
        os.write(self.master, keys)

    def expect(self, text):
        """Returns what came before."""
        while text not in self.unread:
            assert select.select([self.master], [], [], PATIENCE)[0], self.unread
            self.unread += os.read(self.master, 4096)
        before, _, self.unread = self.unread.partition(text)
        return before

    def until_modes(self, are_usual):
        until(lambda: (self.modes() == self.usual) == are_usual)

    @contextmanager
    def running(self, words, **streams):
        def control():
            fcntl.ioctl(self.slave, termios.TIOCSCTTY, 0)

        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.slave) | streams
        with subprocess.Popen(words, start_new_session=True, preexec_fn=control, **streams) as ours:
            try:
                yield ours
            finally:
                ours.kill()


@pytest.fixture
def terminal():
    made = Terminal()
    yield made
    for each in (made.master, made.slave):
        with suppress(OSError):
            os.close(each)


def test_a_terminal_is_passed_on_and_restored(terminal):
    steps = ("terminal", "await=28", "terminal", "await=2", "line", "line", "await=2", "exit=4")
    with terminal.running(command(*steps)) as process:
        terminal.expect(b"terminals 111, 100x30, erase 8\r\nwaiting for 28\r\n")
        terminal.resize(90, 20)
        terminal.expect(b"got 28\r\nterminals 111, 90x20, erase 8\r\nwaiting for 2\r\n")
        assert terminal.modes() == terminal.usual
        terminal.type(b"\x03")
        terminal.expect(b"got 2\r\n")
        terminal.until_modes(are_usual=False)
        terminal.type(b"ax\bb\r\x04")
        assert terminal.expect(b"read <ab>\r\n") == b"ax\b \bb\r\n"
        terminal.expect(b"read <end>\r\nwaiting for 2\r\n")
        terminal.type(b"\x03")
        terminal.expect(b"got 2\r\n")
        assert process.wait(PATIENCE) == 4
    assert terminal.modes() == terminal.usual


@pytest.mark.long
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_terminal_is_restored_after_a_signal(terminal, number):
    with terminal.running(command("line")) as process:
        terminal.until_modes(are_usual=False)
        process.send_signal(number)
        assert process.wait(PATIENCE) in (128 + number, -signal.SIGKILL)
        terminal.until_modes(are_usual=True)


@pytest.mark.long
def test_only_input_is_a_terminal(terminal):
    terminal.type(b"ahead\r\x04")
    with terminal.running(command("terminal", "line", "line"), stdout=PIPE, stderr=PIPE) as process:
        output = b"terminals 100, 100x30, erase 8\nread <ahead>\nread <end>\n"
        assert process.communicate(timeout=PATIENCE) == (output, b"")
    assert terminal.modes() == terminal.usual


@pytest.mark.long
def test_only_output_is_a_terminal(terminal):
    terminal.type(b"for the shell\r")
    with terminal.running(command("terminal", "line"), stdin=PIPE) as process:
        process.communicate(b"piped\n", timeout=PATIENCE)
    terminal.expect(b"terminals 011, 100x30, erase 8\r\nread <piped>\r\n")
    assert os.read(terminal.slave, 100) == b"for the shell\n"


@pytest.mark.long
def test_bash_controls_jobs(terminal):
    with terminal.running([JANUS, "exec", "--package", "bash", "--", "bash"]) as process:
        terminal.expect(b"# ")
        terminal.type(b"sh -c 'echo sle\"\"eping; exec sleep 1000'\r")
        terminal.expect(b"sleeping")
        terminal.type(b"\x1a")
        terminal.expect(b"Stopped")
        terminal.type(b"kill -9 %1; while kill -0 %1; do sleep 0.1; done; exit 5\r")
        assert process.wait(PATIENCE) == 5
    assert terminal.modes() == terminal.usual


@pytest.mark.long
def test_it_is_a_job_of_the_hosts_shell(terminal):
    def line(*steps):
        return shlex.join(map(str, command(*steps))).encode()

    with terminal.running(["bash", "--norc", "--noediting", "-b"]) as shell:
        terminal.type(line("await=2") + b"\r")
        terminal.expect(b"waiting for 2")
        terminal.type(b"\x1a")
        terminal.expect(b"Stopped")
        terminal.type(b"fg\r")
        until(lambda: os.tcgetpgrp(terminal.master) != shell.pid)
        terminal.type(b"\x03")
        terminal.expect(b"got 2")

        terminal.type(line("folder", "line") + b" &\r")
        terminal.expect(b"Stopped")
        assert terminal.modes() == terminal.usual
        terminal.type(b"fg\r")
        terminal.until_modes(are_usual=False)
        terminal.type(b"now\r")
        terminal.expect(b"read <now>")
        terminal.until_modes(are_usual=True)
