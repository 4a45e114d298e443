"""What interfaces/sched.idl promises, on every dispatch path, with time counted in instructions."""

import re
from pathlib import Path

import pytest

from tests.support import run_system

HERE = Path(__file__).parent
SCENES = [
    name
    for file in ("order.c", "waits.c")
    for name in re.findall(r"RUN\((\w+)\)", (HERE / "stage" / file).read_text())
]


@pytest.fixture(scope="module", params=["gates", "direct", "no-mpk"])
def result(request, tmp_path_factory):
    spec = HERE / "scenes.toml"
    if request.param == "direct":
        text = spec.read_text().replace('"./', f'"{HERE}/').replace('"protected"', '"direct"')
        spec = tmp_path_factory.mktemp("direct") / spec.name
        spec.write_text(text)
        (spec.parent / "interfaces").symlink_to(HERE / "interfaces")
    return run_system(spec, mpk=request.param != "no-mpk", icount=True)


@pytest.mark.parametrize("scene", SCENES)
def test_scene(result, scene):
    assert f"[stage] passed {scene}\n" in result.console


def test_the_system_ends_well(result):
    assert result.status == 0
