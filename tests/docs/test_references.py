"""Holds the manual's pages on the API and the system calls to the sources that they describe."""

import re

import pytest

from composer.host.layout import read_layout
from composer.spec.idl.interface import read_interface
from tests.support import ROOT

API = (ROOT / "docs/reference/api.md").read_text()
CALLS = (ROOT / "docs/internals/system-calls.md").read_text()
HEADERS = {
    path.relative_to(folder).as_posix(): path
    for folder, pattern in [
        (ROOT / "lib/include", "**/*.h"),
        *((port, "janus/*.h") for port in ROOT.glob("lib/*/port")),
    ]
    for path in folder.glob(pattern)
}
INTERFACES = {path.stem: read_interface(path) for path in ROOT.glob("interfaces/*.idl")}
PUBLIC_HEADERS = {
    name for name, path in HEADERS.items() if "Internal:" not in path.read_text()[:20]
}
PUBLIC_INTERFACES = {
    name for name, each in INTERFACES.items() if not each.comment[0].startswith("Internal:")
}
OUR_NAME = r"\b(?:janus|patina|policy|JANUS|PATINA|POLICY)_\w+"


def code_of(path):
    return re.sub(r"(?s)/\*.*?\*/", "", path.read_text())


def section(heading):
    return re.search(rf"(?ms)^#+ {re.escape(heading)}\n(.*?)(?=^#+ |\Z)", API)[1]


def quoted(text):
    return set(re.findall(r"`([^`]+)`", text))


def test_every_header_and_interface_is_marked_public_or_internal():
    public, internal = section("What is public").split("| Internal |")
    assert set(re.findall(r"\[`<(\S+)>`\]", public)) == PUBLIC_HEADERS
    assert set(re.findall(r"`<(\S+)>`", internal)) == HEADERS.keys() - PUBLIC_HEADERS
    assert set(re.findall(r"(?m)^### `(\w+)`$", API)) == PUBLIC_INTERFACES
    listed = quoted(re.search(r"\| Interfaces \|.*", internal)[0])
    assert listed == INTERFACES.keys() - PUBLIC_INTERFACES


@pytest.mark.parametrize("header", sorted(PUBLIC_HEADERS))
def test_a_headers_section_has_its_prototypes_names_and_fields(header):
    code, text = code_of(HEADERS[header]), section(f"`<{header}>`")
    code += "".join(code_of(ROOT / name) for name in re.findall(r'#include "(.*)"', code))
    prototypes = {" ".join(each.split()) for each in re.findall(r"(?m)^(\w[^;{#]*\));", code)}
    assert prototypes
    assert {each for each in quoted(text) if each.endswith(")")} == prototypes
    fields = re.findall(r"(?m)^    \w.*?(\w+)(?:\[\d+\])?;", code)
    assert {*re.findall(OUR_NAME, code), *fields} <= set(re.findall(r"\w+", " ".join(quoted(text))))


def test_the_page_names_nothing_of_ours_that_is_not_public():
    files = [*(HEADERS[name] for name in PUBLIC_HEADERS), ROOT / "kernel/abi/errors.h"]
    named = set(re.findall(OUR_NAME, API)) - {"JANUS_CC", "JANUS_CACHE"}  # in the environment
    assert named <= set(re.findall(OUR_NAME, "".join(map(code_of, files))))


@pytest.mark.parametrize("name", sorted(PUBLIC_INTERFACES))
def test_an_interfaces_section_has_its_functions_and_constants(name):
    def listed(words):
        return f"({', '.join(word.name for word in words)})"

    interface, found = INTERFACES[name], quoted(section(f"`{name}`"))
    assert {each for each in found if each.endswith(")")} == {
        f"{name}_{each.name}{listed(each.arguments)}"
        + f" -> {listed(each.results)}" * bool(each.results)
        for each in interface.functions
    }
    assert {each for each in found if each.isupper()} == {each.name for each in interface.constants}


ROWS = {
    name: cells.split(" | ") for name, cells in re.findall(r"(?m)^\| `(SYS_\w+)` \|(.*)\|$", CALLS)
}
KERNEL_FUNCTIONS = {
    name: body
    for folder in ("kernel", "kernel/memory", "kernel/objects")
    for path in (ROOT / folder).glob("*.c")
    for name, body in re.findall(r"(?ms)(\w+)\([^;{}()]*\)\n\{\n(.*?)^\}", code_of(path))
}
# Those that take their arguments as registers.
HANDLERS = {
    "SYS_UPCALL_RESUME": "upcall_resume",
    "SYS_CALL": "invocation_call",
    "SYS_RETURN": "invocation_return",
    "SYS_DISPATCH": "thread_dispatch",
    "SYS_ABORT": "invocation_fault",
    "SYS_CORE_START_SCHEDULER": "core_start_scheduler",
}


def reachable_code(function):
    names = [function]
    for name in names:
        called = set(re.findall(r"(\w+)\(", KERNEL_FUNCTIONS[name]))
        names += sorted(called & KERNEL_FUNCTIONS.keys() - set(names))
    return "".join(KERNEL_FUNCTIONS[name] for name in names)


def test_the_system_calls_are_the_headers_in_its_order():
    numbers = read_layout(["kernel/abi/syscall.h"], [ROOT]).constants
    assert [numbers[name] for name in ROWS] == list(range(numbers["SYS_FIRST"], numbers["SYS_END"]))
    assert f"`SYS_FIRST` ({numbers['SYS_FIRST']:#x})" in CALLS
    errors = {name: int(value, 16) for name, value in re.findall(r"`(KERNEL_\w+)` \| (\S+)", CALLS)}
    assert errors == {name: value for name, value in numbers.items() if name.startswith("KERNEL_")}
    defined = re.findall(r"(?m)^    ([A-Z_]+)\b", code_of(ROOT / "kernel/abi/syscall.h"))
    assert set(defined) - quoted(CALLS) <= {"SYS_END", "COUNTER_COUNT"}


def handler_of(name):
    """With the type of the capability that the kernel's table asks for, if any."""
    if name in HANDLERS:
        return HANDLERS[name], []
    names = list(ROWS)
    rows = re.findall(
        r"\[(\w+) - SYS_FIRST(?: ?\.\.\. (\w+) - SYS_FIRST)?\] =\s*\{(?:\.handle = )?(\w+)(.*?)\}",
        " ".join(code_of(ROOT / "kernel/syscall.c").split()),
    )
    return next(
        (handler, re.findall(r"CAPABILITY_(\w+)", rest))
        for first, last, handler, rest in rows
        if names.index(first) <= names.index(name) <= names.index(last or first)
    )


def test_each_system_calls_capabilities_and_errors_are_those_in_the_kernel():
    """Calls that share a handler are compared together."""
    documented, found = {}, {}
    for name, (arguments, *_, errors) in ROWS.items():
        handler, asked = handler_of(name)
        code = reachable_code(handler)
        found.setdefault(handler, set()).update(
            ["BAD_CAPABILITY"] if asked else [],
            re.findall(r"\b(?:KERNEL_|(?=JANUS_))((?:BAD|OUT|IN|NOT|JANUS)_\w+|BUSY)", code),
        )
        asked += re.findall(
            r"(?:request_capability|capability_find)\([^;]*?CAPABILITY_(\w+)\)", code
        )
        found[handler].update(each.lower().replace("_", " ") for each in asked)
        documented.setdefault(handler, set()).update(
            re.findall(r"\*\*(.*?)\*\*", arguments), quoted(errors)
        )
    assert documented == found
