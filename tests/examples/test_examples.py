"""Each example's README, and the tutorial, do what they show."""

import re

import pytest

from tests.examples.transcripts import assert_shows, perform, read_steps
from tests.support import ROOT, booted, run_system

SERVING = ROOT / "examples/network-tenant"
PORTED = (ROOT / "examples/lua", ROOT / "examples/sqlite")
# test_network.py has these.
ON_SOCKETS = [ROOT / "examples" / name for name in ("echo-server", "http-client", "https-server")]
WITH_PACKAGES = ROOT / "examples/linux-cache"  # tests/composer/image/test_booted_roots.py has it


def steps_of(example):
    return read_steps((example / "README.md").read_text())


@pytest.mark.parametrize(
    "example",
    sorted(set(ROOT.glob("examples/*")) - {SERVING, WITH_PACKAGES, *PORTED, *ON_SOCKETS}),
    ids=lambda path: path.name,
)
def test_example(example):
    perform(steps_of(example), example)


@pytest.mark.long
@pytest.mark.parametrize("example", PORTED, ids=lambda path: path.name)
def test_example_that_compiles_a_package(example, mpk):
    (step,) = steps_of(example)
    step.command += "" if mpk else " --no-mpk"
    perform([step], example)


@pytest.mark.long
@pytest.mark.parametrize("cpu", ["max", "max,-rdrand,-rdseed"])
def test_replicas_of_sqlite_draw_different_bytes(cpu):
    console = run_system("examples/sqlite/system.toml", cpu=cpu).console
    assert len(set(re.findall(r"token = ([0-9A-F]{32})", console))) == 2


def test_the_network_tenant(tmp_path):
    """On a free port, in place of the README's."""
    start, *client = steps_of(SERVING)
    with booted(SERVING / start.command.split()[-1], publish=[7000]) as system:
        system.wait_for("counting visits")
        assert_shows(start, system.console)
        client[0].command = client[0].command.replace("7000", str(system.ports[7000]))
        perform(client, tmp_path, timeout=60)


def test_the_tutorial_once_janus_is_installed(tmp_path):
    """tests/install has the whole of it."""
    tutorial = (ROOT / "docs/guides/tutorial.md").read_text()
    perform(read_steps(tutorial[tutorial.index("## Make a project") :]), tmp_path)
