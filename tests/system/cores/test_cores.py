"""Really parallel cores: QEMU gives each its own host thread."""

import pytest

from tests.components.sched.realtime.consoles import figures, passed
from tests.support import ROOT, run_janus, run_system, variant

HERE = ROOT / "tests/system/cores"


@pytest.mark.parametrize("cores", [1, 2, 8, pytest.param(64, marks=pytest.mark.long)])
def test_every_core_runs_wakes_locks_and_halts(mpk, cores):
    result = run_system(HERE / "relay.toml", mpk=mpk, cores=cores, timeout=300)
    assert result.status == 0
    assert figures(result.console, "relay") == {"cores": cores, "passes": 1024, "counted": 1024}
    assert (f"this machine {cores}, so core numbers wrap" in result.console) == (cores < 64)


@pytest.mark.parametrize("cores", [2, 8])
def test_what_is_taken_away_is_gone_on_every_core(mpk, cores):
    result = run_system(HERE / "warden.toml", mpk=mpk, cores=cores, timeout=300)
    assert (result.status, len(passed(result.console))) == (0, 6)
    assert (
        "janus: depot: fault: write to" in result.console or "depot: fault: read" in result.console
    )


@pytest.mark.long
@pytest.mark.parametrize(("cores", "rounds"), [(2, 1000), (8, 100)])
def test_a_long_storm(tmp_path, mpk, cores, rounds):
    spec = variant(HERE / "warden.toml", tmp_path, {"rounds = 12": f"rounds = {rounds}"})
    result = run_system(spec, mpk=mpk, cores=cores, timeout=900)
    assert (result.status, len(passed(result.console))) == (0, 6)


def test_replicas_are_dealt_out_and_run_gives_the_specs_cores(tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/main.c").write_text(
        '#include <janus.h>\n#include <stdio.h>\nint main() { printf("%u\\n", janus_core()); }\n'
    )
    spec = tmp_path / "system.toml"
    spec.write_text('[[components]]\nname = "app"\nimg = "./app"\ncount = 3\ncores = [3, 1]\n')
    done = run_janus("run", spec, "--timeout", 120)
    assert done.returncode == 0
    assert "running on 4 of this machine's 4 cores" in done.stdout
    assert {"[app-0] 3", "[app-1] 1", "[app-2] 3"} <= set(done.stdout.splitlines())
