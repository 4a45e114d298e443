"""The JSON Schema for editors says what the checker says."""

import json
import re
import tomllib

import jsonschema
import pytest

from composer.errors import JanusError
from composer.paths import PACKAGE
from composer.plan.system import SYSTEM_KEYS, read_system
from composer.spec.entries import COMPONENT_KEYS
from tests.composer.projects import entry, write_project
from tests.support import ROOT

SCHEMA = json.loads((PACKAGE / "spec.schema.json").read_text("utf-8"))
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
NUMBERS = [-1, 0, 1, 62, 63, 64, 65, 2048, 4096]
WORDS = ["", "a b", "x" * 33, "server", "adder", "nic", "control", "halt", "direct", "edf"]
WORDS += ["16M", "1 GiB", "16MM", "1ms", "20µs", "1h", "1:2", "1-2:3-4", "1:2:3"]
VALUES = [*map(str, NUMBERS), *(f'"{word}"' for word in WORDS), "true", "0.5"]
VALUES += [f"[{each}]" for each in [*VALUES, "", "65535", "65536"]]
VALUES += [
    '[{srv = "server", held = false}]',
    '[{srv = "server", x = 1}]',
    '[{interface = "adder"}]',
]
VALUES += ["{a = 1}", "{a = [1]}", '[{key = "a", value = 1}]', '[{key = "a"}]']
# What depends on other entries or on files is beyond a schema.
ELSEWHERE = re.compile(
    "there is no|cannot connect|no component|is taken|already granted|implements no|form a cycle"
    "|add up to|too many components|needs a (component|memcached)|only the component"
    '|"(memory|stack)" must be from 4K|takes no "command"|must start with a program'
    "|is for an entry with img"
)


def test_it_is_a_schema_with_the_checkers_keys():
    VALIDATOR.check_schema(SCHEMA)
    assert set(SCHEMA["properties"]["system"]["properties"]) == set(SYSTEM_KEYS)
    assert set(SCHEMA["definitions"]["component"]["properties"]) == set(COMPONENT_KEYS)


def test_the_manual_has_each_key():
    manual = (ROOT / "docs/reference/specs.md").read_text()
    assert [key for key in (*SYSTEM_KEYS, *COMPONENT_KEYS) if f"`{key}`" not in manual] == []


def test_every_spec_of_the_project_fits_it():
    homes = ("composer-specs", "examples", "bench", "tests")
    files = [file for home in homes for file in (ROOT / home).rglob("*.toml")]
    specs = [each for file in files if "components" in (each := tomllib.loads(file.read_text()))]
    assert len(specs) > 40
    assert [error.message for spec in specs for error in VALIDATOR.iter_errors(spec)] == []


@pytest.mark.long
@pytest.mark.parametrize("key", [*COMPONENT_KEYS, *(f"system.{key}" for key in SYSTEM_KEYS)])
def test_both_give_one_verdict_on_each_value(tmp_path, key):
    spec = write_project(tmp_path, "")
    usual = {"name": '"app"', "img": '"./app"'}
    usual |= {"budget": '"10us"', "period": '"60s"'} if key in ("budget", "period") else {}
    for value in VALUES:
        lines = [f"{name} = {each}" for name, each in (usual | {key: value}).items()]
        head = [lines.pop()] if key.startswith("system.") else []
        text = "\n".join([*head, entry("server", "./server"), "[[components]]", *lines])
        spec.write_text(text, "utf-8")
        try:
            read_system(spec)
            errors = []
        except JanusError as error:
            errors = str(error).splitlines()
        if VALIDATOR.is_valid(tomllib.loads(text)):
            assert all(map(ELSEWHERE.search, errors)), value
        else:
            assert errors, value
