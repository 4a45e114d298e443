"""The real gdb, started by the command that `janus run --gdb` prints."""

import re
import shutil
import signal
import subprocess

import pytest

from tests.composer.debug.runs import HERE, PATIENCE, running
from tests.support import variant

CHAIN = HERE / "chain"
ANY_PORT = "--gdb-port=0"
GATE, KERNEL = "a gate", "the kernel"


def line_of(component, mark):
    lines = (CHAIN / component / "main.c").read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if mark in text)


def users_frames(backtrace):
    """Crossings, and the functions in the test's own files with their places."""
    pattern = r"(?m)^#\d+ +(?:<(.*)> \(\)|(?:0x\w+ in )?(\w+) \(.* at .*/(\w+)/main\.c:(\d+))$"
    return [
        crossing or (function, folder, int(line))
        for crossing, function, folder, line in re.findall(pattern, backtrace)
    ]


def select(function):
    """gdb's `frame function` would select what is inlined in it."""
    walk = "f = gdb.newest_frame()\nwhile f.name() != name: f = f.older()\nf.select()"
    return f"python name = {function!r}; exec({walk!r})"


def with_client_param(folder, name, spec="together.toml"):
    return variant(CHAIN / spec, folder, {'"./client"': f'"./client"\nparams = {{{name} = 1}}'})


@pytest.mark.parametrize(
    ("spec", "flags", "first_path", "second_path"),
    [
        ("together.toml", [], GATE, GATE),
        ("together.toml", ["--no-mpk"], KERNEL, KERNEL),
        pytest.param("together.toml", ["--trace=TRACE"], GATE, GATE, marks=pytest.mark.long),
        ("siblings.toml", ["--cores=2"], KERNEL, GATE),
        pytest.param("siblings.toml", ["--no-mpk"], KERNEL, KERNEL, marks=pytest.mark.long),
    ],
)
def test_a_backtrace_through_two_servers(tmp_path, spec, flags, first_path, second_path):
    flags = [each.replace("TRACE", str(tmp_path / "trace.json")) for each in flags]
    with running(tmp_path, CHAIN / spec, ANY_PORT, *flags) as run:
        *_, backtrace, _, fronts, _, clients, name, _, _, ending = run.gdb(
            "break serve_back_double if value == 2",
            "continue",
            "backtrace",
            select("serve_front_ask"),
            'printf "%d in %s", on_fronts_stack, janus_self.name',
            select("consult"),
            'printf "%d in %s", on_clients_stack, janus_self.name',
            "output client_name",
            "set variable on_clients_stack = 5000",
            "delete",
            "continue",
        )
        assert run.process.wait(PATIENCE) == 7
    assert users_frames(backtrace)[:-1] == [
        ("serve_back_double", "back", line_of("back", "first line")),
        f"front called back through {second_path}",
        ("serve_front_ask", "front", line_of("front", "front's call")),
        f"client called front through {first_path}",
        ("consult", "client", line_of("client", "client's call")),
    ]
    assert users_frames(backtrace)[-1][0] == "main"
    assert "??" not in backtrace and "stopped" not in backtrace
    assert (fronts, clients) == ("200 in front", "1002 in client")
    assert name.endswith('"the client"')
    assert "got 5204" in run.output
    assert "exited with code 07" in ending


def test_points_in_one_sibling_ignore_the_other(tmp_path):
    """Both have janus_cross at the same address, and the front calls it in each of the client's."""
    with running(tmp_path, CHAIN / "siblings.toml", ANY_PORT) as run:
        outputs = run.gdb(
            "tbreak consult",
            "continue",
            "python print(hex(gdb.selected_frame().pc() >> 43 << 43))",
            "python gdb.execute(f'break *{gdb.selected_frame().pc() >> 43 << 43}')",
            *["continue", "output $_component()"] * 3,
            "delete",
            "watch back_calls",
            "continue",
        )
    assert int(outputs[2], 16) >> 44, "the client does not share its addresses"
    assert outputs[5:10:2] == ['"client"'] * 3
    assert re.search(r"Old value = (\d)\nNew value = (?!\1)", outputs[-1])


def test_every_instruction_of_a_crossing_has_the_client_below_it(tmp_path):
    """Steps from the front's call of the back, through both gates, back to the client."""
    script = tmp_path / "walk.gdb"
    script.write_text('while !$_caller_is("consult", 0)\nstepi\nbacktrace\nend\n')
    with running(tmp_path, CHAIN / "together.toml", ANY_PORT) as run:
        walk = run.gdb("tbreak back_double", "continue", f"source {script}")[-1]
    backtraces = walk.split("#0 ")[1:]
    for place in ("callgate", "serve_back_double", "return_gate", "janus_cross"):
        assert any(place in each.splitlines()[0] for each in backtraces)
    lost = [each for each in backtraces if "consult" not in each]
    # An export's last instruction follows a change of rsp that its compiler does not know of.
    assert len(lost) <= 2 and all(" in janus_export_" in each for each in lost)


def test_next_and_finish_pass_over_calls(tmp_path):
    script = tmp_path / "next.gdb"
    script.write_text('while back_calls == 0 || $_caller_is("back_double", 0)\nnext\nend\nnext\n')
    with running(tmp_path, CHAIN / "siblings.toml", ANY_PORT) as run:
        *_, before, after, _, finished = run.gdb(
            "tbreak back_double",
            "continue",
            "output back_calls",
            f"source {script}",
            select("consult"),
            "finish",
        )
    assert before == "0" and "*answer += on_fronts_stack" in after
    assert "return_gate" not in after and "serve_back_double" not in after
    assert "Value returned is $1 = 1103" in finished


def test_it_stops_where_a_component_faults(tmp_path):
    with running(tmp_path, with_client_param(tmp_path, "faults", "siblings.toml"), ANY_PORT) as run:
        stop, local, backtrace, ending = run.gdb(
            "continue", "output before_the_fault", "backtrace", "continue"
        )
    assert "client has faulted" in stop and "/* the faulting line */" in stop
    assert local == "77"
    assert users_frames(backtrace) == [
        "client entered the kernel",
        ("main", "client", line_of("client", "faulting line")),
    ]
    assert f"exited with code 0{70:o}" in ending


def test_interrupting_detaching_attaching_again_and_killing(tmp_path):
    with running(tmp_path, with_client_param(tmp_path, "sleeps"), ANY_PORT) as run:
        run.gdb("break serve_back_double", "continue")
        run.wait_for("got 1309")
        run.snapshot_when(lambda now: now["threads"][-1]["state"] == "blocked")

        command = run.gdb_command("set debug remote on", "continue", "thread apply all backtrace")
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, text=True, **pipes) as gdb:
            assert any("vCont;c" in line and "Sending" in line for line in gdb.stdout)
            gdb.send_signal(signal.SIGINT)
            output = re.sub(r"(?m) *\[remote\].*\n", "", gdb.stdout.read())
        assert "received signal SIGINT" in output
        sleeper = re.search(r"(?s)\(waiting, thread \d+: client > sched\).*?\n\n", output)[0]
        assert re.search(r"(?s) in sleep .* in main .*client/main\.c", sleeper)

        assert "does not support" in run.gdb("monitor info version", "kill")[0]
        assert run.process.wait(PATIENCE) == 2
    assert "gdb has killed the system" in run.output


def test_sources_are_found_in_odd_places(tmp_path):
    odd = tmp_path / 'it\'s "é" $HOME; `x` (y)'
    shutil.copytree(CHAIN, odd / "my project")
    with running(tmp_path, odd / "my project/together.toml", ANY_PORT, TMPDIR=str(odd)) as run:
        *_, stop, client, kernel, libc = run.gdb(
            f"break back/main.c:{line_of('back', 'first line')}",
            "continue",
            "list consult",
            "list kernel/syscall.c:1",
            "list vfprintf",
        )
        assert run.process.wait(PATIENCE) == 7
    assert f"{odd}/my project/back/main.c" in stop and "the back's first line" in stop
    assert "on_clients_stack" in client
    assert '#include "kernel/syscall.h"' in kernel
    assert "int vfprintf(FILE" in libc
    assert [each.name for each in odd.iterdir()] == ["my project"]


def test_replicas_share_symbols_and_each_has_its_memory(tmp_path):
    changes = {'"./client"': '"./client"\ncount = 14\nmemory = "1M"'}
    with running(tmp_path, variant(CHAIN / "together.toml", tmp_path, changes), ANY_PORT) as run:
        outputs = run.gdb(
            'break consult if $_streq($_component(), "client-12")',
            "continue",
            "finish",
            "set variable $rax = 4242",
            'printf "%s", janus_self.name',
            "delete",
            "continue",
        )
    assert outputs[-3] == "client-12"
    assert re.findall(r"\[(\S+)\] the client got 4242", run.output) == ["client-12"]
