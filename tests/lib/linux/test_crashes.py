"""The line that tells of a crash, and the one thing about time that root cannot do here."""

import re

import pytest

from tests.kernel.hosted import needs_x86
from tests.lib.linux.instances import instance, lines_of, program, write_spec
from tests.support import run_system

pytestmark = needs_x86
LOAD_ADDRESS = 0x400000


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    entry = instance("crashes", program("crashes"), memory="16M")
    spec = write_spec(tmp_path_factory.mktemp("crashes"), entry)
    return "\n".join(lines_of(run_system(spec).console, "crashes"))


def reports_of(child, text):
    pid = re.search(rf"(?m)^{child}: pid (\d+)$", text)[1]
    return re.findall(rf"(?m)^linux: it \(pid {pid}\) died of (.*)$", text)


def test_a_crash_names_the_instruction_and_its_place_in_the_file(text):
    address = int(re.search(r"illegal is at (\w+)", text)[1], 16)
    place = f"{address:#x} (/bin/it+{address - LOAD_ADDRESS:#x})"
    assert reports_of("illegal", text) == [f"SIGILL at {place}"]


@pytest.mark.parametrize(
    ("child", "report"),
    [
        ("access", r"SIGSEGV at \w+ \(/bin/it\+\w+\), for an access to 0x10"),
        ("jump", r"SIGSEGV at 0x10, for an access to 0x10"),
        ("abort", r"SIGABRT at \w+ \(/bin/it\+\w+\)"),
    ],
)
def test_each_crash_gets_one_line(child, report, text):
    assert re.fullmatch(report, "\n".join(reports_of(child, text)))


@pytest.mark.parametrize("child", ["term", "kill", "pipe", "handled"])
def test_other_deaths_are_silent(child, text):
    assert reports_of(child, text) == []


def test_root_cannot_set_the_date(text):
    assert "3 of 3 refused" in text
