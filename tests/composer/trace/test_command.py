"""`janus run --trace` as a user meets it."""

import os
import re
import signal
import subprocess
import time

import pytest

from composer.host import toolchain
from tests.composer.trace.traces import HERE, MILLISECOND, Trace, build_traced
from tests.support import JANUS, build, run_janus

SPINNER = HERE / "spinner.toml"


def test_the_systems_end_leaves_a_trace_and_a_table(tmp_path):
    file = tmp_path / "my trace.json"
    done = run_janus("run", HERE / "vandal.toml", "--trace", file, "--no-mpk", "--cores=2")
    assert done.returncode == 70
    spent = Trace(file).cpu_time["vandal"] / MILLISECOND
    assert re.search(rf"^janus:   vandal +{spent:.3f} ms +\d+\.\d%$", done.stderr, re.MULTILINE)
    assert "whose buffer was full" in done.stderr
    assert os.listdir(tmp_path) == [file.name]


def test_a_timeout_before_the_first_record_leaves_an_empty_trace(tmp_path):
    done = run_janus("run", SPINNER, "--trace", tmp_path / "t.json", "--timeout=0.001")
    assert done.returncode == 124
    assert Trace(tmp_path / "t.json").metadata["duration_ns"] == 0


@pytest.mark.parametrize(
    ("ending", "status"), [(signal.SIGINT, 130), (signal.SIGALRM, 124)], ids=["ctrl-c", "timeout"]
)
def test_a_stopped_system_is_traced_up_to_the_stop(tmp_path, ending, status):
    command = [JANUS, "run", SPINNER, "--trace", tmp_path / "t.json", "--timeout=60"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as janus:
        assert "[spinner] spinning\n" in janus.stdout
        time.sleep(0.5)  # the time to be measured, in which the system records nothing
        janus.send_signal(ending)
        assert janus.wait() == status
    trace = Trace(tmp_path / "t.json")
    assert trace.cpu_time["spinner"] > 100 * MILLISECOND
    assert trace.slices["core 0"][-1].end == trace.metadata["duration_ns"]


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("missing/t.json", "there is no folder"),
        (".", "it is not a regular file"),
        ("/proc/t.json", "No such file or directory"),
        ("system.toml", "it is the spec"),
    ],
)
def test_an_unwritable_file_is_refused_before_the_build(tmp_path, file, cause):
    (tmp_path / "system.toml").write_text('[[components]]\nname = "a"\nimg = "./a"\n')
    (tmp_path / "a").mkdir()
    (tmp_path / "a/a.c").write_text("#error it was built\n")
    done = run_janus("run", "system.toml", "--trace", file, cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.startswith(f"janus: error: cannot write {file}: {cause}")


def test_another_scheduler_is_refused(tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/own.c").write_text("#error it was built\n")
    entries = ['name = "sched"\nimg = "./own"', 'name = "hello"\nimg = "hello"']
    (tmp_path / "system.toml").write_text("".join(f"[[components]]\n{each}\n" for each in entries))
    (tmp_path / "t.json").write_text("an older trace")
    done = run_janus("run", "system.toml", "--trace", "t.json", cwd=tmp_path)
    assert done.returncode == 2
    assert "--trace needs the scheduler that Janus ships" in done.stderr
    assert (tmp_path / "t.json").read_text() == "an older trace"


def test_a_plain_build_has_nothing_of_tracing():
    def tracers(built):
        symbols = {
            name: toolchain.run([toolchain.NM, "-j", str(elf)]).stdout
            for name, elf in built.programs.items()
        }
        return {name for name in symbols if re.search("^trace_", symbols[name], re.MULTILINE)}

    plain, with_tracing = build(SPINNER), build_traced(SPINNER)
    assert tracers(with_tracing) == {"constructor", "sched", "spinner"}
    assert tracers(plain) == set()
    assert plain.image != with_tracing.image
