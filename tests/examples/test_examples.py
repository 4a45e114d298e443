"""Each example's README, and the tutorial, do what they show."""

import pytest

from tests.examples.transcripts import assert_shows, perform, read_steps
from tests.support import ROOT, booted

SERVING = ROOT / "examples/network-tenant"


def steps_of(example):
    return read_steps((example / "README.md").read_text())


@pytest.mark.parametrize(
    "example", sorted(set(ROOT.glob("examples/*")) - {SERVING}), ids=lambda path: path.name
)
def test_example(example):
    perform(steps_of(example), example)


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
