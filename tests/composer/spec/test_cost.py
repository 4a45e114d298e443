"""Files of up to 1 MiB that are made to be costly: each is answered, at a cost that is linear."""

import sys
from contextlib import suppress

import pytest

from composer.build.check.findings import check_spec
from composer.errors import JanusError
from tests.composer.projects import entry, refusal, space, write_project

APP = entry("app")
DOTS = "a." * 100_000 + "a"
TOO_DEEP = {
    "key": (f"{DOTS} = 1", "a dotted key has too many parts: the limit is 16"),
    "quoted key": ('"a" . ' * 100_000 + "a = 1", "a dotted key has too many parts"),
    "header": (f"[{DOTS}]", "a dotted key has too many parts"),
    "inner key": (f"a = {{{DOTS} = 1}}", "a dotted key has too many parts"),
    "lists": ("a = " + "[" * 200_000, "lists or tables are nested too deeply: the limit is 16"),
    "tables": ("a = " + "{a = " * 17 + "1" + "}" * 17, "lists or tables are nested too deeply"),
}


@pytest.mark.parametrize("file", ["s.toml", "app/component.toml", "own/library.toml"])
@pytest.mark.parametrize("case", TOO_DEEP)
def test_depth_is_refused(tmp_path, file, case):
    text, problem = TOO_DEEP[case]
    files = {"app/component.toml": 'libraries = ["../own"]', file: f"\n{text}"}
    assert f"{file}:2: {problem}" in refusal(
        write_project(tmp_path, files.pop("s.toml", APP), files)
    )


@pytest.mark.parametrize("quote", ['"', "'", '"""', "'''"])
def test_signs_in_strings_and_comments_are_no_depth(tmp_path, quote):
    signs = ".[{" * 20
    spec = f"[system] # {signs}\ndescription = {quote}{signs}{quote}\n{APP}"
    assert "app" in check_spec(write_project(tmp_path, spec)).components


# A regular expression that went back over any of these would take hours.
@pytest.mark.parametrize(
    "text",
    ['a = "' + '\\"' * 400_000, 'a = """' + '\\"""' * 200_000, "\r" * 900_000 + "="],
    ids=["quotes", "triple quotes", "carriage returns"],
)
def test_long_runs_are_read_once(tmp_path, text):
    assert "not valid TOML" in refusal(write_project(tmp_path, text))


def replicas(count, *lines):
    return entry("r", "./app", f"count = {count}", 'memory = "1M"', *lines)


def chain(count):
    """Each depends on all that follow it, so its size is the square."""
    count = int((8 * count) ** 0.5)
    names = [f"s{number}" for number in range(count)]
    return "".join(
        entry(name, "./server", f"deps = {names[place + 1 :]}") for place, name in enumerate(names)
    )


GROWING = {
    "entries": lambda n: "".join(entry(f"c{i}", "./app", 'memory = "1M"') for i in range(n)),
    "deps": chain,
    "repeated ipc": lambda n: APP + replicas(n, f"ipc = {['app'] * n}"),
    "unknown ipc": lambda n: replicas(n) + entry("app", "./app", f"ipc = {['x'] * n}"),
    "one unknown server": lambda n: replicas(
        n, "deps = [" + "".join(f'{{srv = "x", interface = "i{i}"}},' for i in range(n)) + "]"
    ),
    "repeated members": lambda n: replicas(n) + space("s", ["r"] * n),
}


def count_calls(spec):
    calls = 0

    def note(*_):
        nonlocal calls
        calls += 1

    sys.setprofile(note)
    try:
        with suppress(JanusError):
            check_spec(spec)
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize("case", GROWING)
def test_four_times_the_spec_costs_four_times_as_much(tmp_path, case):
    costs = []
    for number, size in enumerate([120, 120, 480]):  # the first fills the caches
        (tmp_path / str(number)).mkdir()
        costs.append(count_calls(write_project(tmp_path / str(number), GROWING[case](size))))
    assert costs[2] < 4.5 * costs[1]


@pytest.mark.parametrize("key", ["components", "address_spaces"])
def test_too_many_tables_are_refused_unread(tmp_path, key):
    spec = f"{key} = [{'{},' * 70_000}]\n" + APP * (key != "components")
    assert refusal(write_project(tmp_path, spec)).endswith(
        f"too many [[{key}]]: the limit is 65535, not 70000"
    )
