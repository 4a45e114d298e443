import subprocess
from itertools import pairwise

import pytest
from elftools.elf.elffile import ELFFile
from hypothesis import given
from hypothesis import strategies as st

from composer.run.console import ConsoleFilter

SOURCE = """void first(void) {}
void second(void) {}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """A program, and the address at which `first` has ended and `second` starts."""
    folder = tmp_path_factory.mktemp("program")
    (folder / "two.c").write_text(SOURCE)
    command = ["x86_64-linux-gnu-gcc", "-g", "-nostdlib", "-shared", "two.c", "-o", "two"]
    subprocess.run(command, cwd=folder, check=True)
    with open(folder / "two", "rb") as file:
        (second,) = ELFFile(file).get_section_by_name(".symtab").get_symbol_by_name("second")
    return folder / "two", second["st_value"]


@given(st.lists(st.lists(st.sampled_from(b"\r\nx\xff")).map(bytes)))
def test_line_ends_are_converted_wherever_reads_split_them(chunks):
    console = ConsoleFilter({})
    shown = b"".join(console.feed(chunk) for chunk in [*chunks, b"."])
    assert shown == b"".join([*chunks, b"."]).replace(b"\r\n", b"\n")


def test_unfinished_line_is_not_held_back():
    assert ConsoleFilter({}).feed(b"prompt> ") == b"prompt> "


@pytest.mark.parametrize("chunk_size", [1, 7, 1000])
def test_frames_are_named_and_return_addresses_by_their_call(program, chunk_size):
    path, second = program
    frame = f"janus:   at a.b-0+{second:#x}"
    data = (f"janus: a.b-0: fault: example\r\n{frame}\r\n{frame}\r\n" * 2).encode()
    console = ConsoleFilter({"a.b-0": path})
    cuts = pairwise(range(0, len(data) + chunk_size, chunk_size))
    shown = b"".join(console.feed(data[start:end]) for start, end in cuts)
    assert shown.decode().splitlines() == 2 * [
        "janus: a.b-0: fault: example",
        f"{frame} in second ({path}.c:2)",
        f"{frame} in first ({path}.c:1)",
    ]


@pytest.mark.parametrize("version", [4, 5])
def test_a_function_from_an_included_file_is_placed_there(tmp_path, version):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/two.c").write_text(SOURCE)
    (tmp_path / "all.c").write_text('#include "parts/two.c"\n\nvoid third(void) {}\n')
    flags = [f"-gdwarf-{version}", "-ffunction-sections", "-nostdlib", "-shared"]
    subprocess.run(["x86_64-linux-gnu-gcc", *flags, "all.c", "-o", "all"], cwd=tmp_path, check=True)
    places = {"first": "parts/two.c:1", "second": "parts/two.c:2", "third": "all.c:3"}
    with open(tmp_path / "all", "rb") as file:
        symbols = ELFFile(file).get_section_by_name(".symtab")
        for name, place in places.items():
            frame = f"janus:   at all+{symbols.get_symbol_by_name(name)[0]['st_value']:#x}"
            shown = ConsoleFilter({"all": tmp_path / "all"}).feed(f"{frame}\n".encode())
            assert shown.decode() == f"{frame} in {name} ({tmp_path}/{place})\n"


def test_other_lines_are_left_alone(program):
    path, second = program
    lines = (
        f"janus:   at stranger+{second:#x}\n"
        f"[two] janus:   at two+{second:#x}\n"
        "janus:   at two+0xffffffff\n"
    ).encode()
    assert ConsoleFilter({"two": path}).feed(lines) == lines
