"""What counts as a hit, and what its report says, on files from the real toolchain."""

import pytest

from binscan import MAX_HITS, scan_file
from tests.tools.binscan.elf_files import WRPKRU, assemble, function, link, program


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("wrpkru", "wrpkru"),
        ("xrstor [rax]", "xrstor"),
        ("xrstor64 [rsp + 8]", "xrstor"),
        ("xrstor [r9 + rcx * 4 + 0x1000]", "xrstor"),
        ("xrstor [rel start]", "xrstor"),
        ("wrgsbase rax", "wrgsbase"),
        ("wrgsbase r15d", "wrgsbase"),
        ("db 0x0f, 0xae, 0xd8", "wrgsbase"),
    ],
)
def test_forbidden_instruction_is_found(tmp_path, body, name):
    assert [hit.name for hit in scan_file(program(tmp_path, body))] == [name]


def test_near_misses_pass(tmp_path):
    near_misses = """
        lfence
        mfence
        sfence
        rdpkru
        xsave [rax]
        xsaveopt [rax]
        xrstors [rax]
        fxrstor [rax]
        stmxcsr [rax]
        wrfsbase rax
        rdgsbase rax
        incsspq rax
        db 0x0f, 0x01, 0x90, 0xef, 0x0f, 0x90, 0x01, 0xef, 0x0f, 0x01
    """
    assert scan_file(program(tmp_path, near_misses)) == []


def test_bytes_inside_an_instruction_are_explained(tmp_path):
    path = program(tmp_path, "push rbp\nmov eax, 0xef010f\nret")
    (hit,) = scan_file(path)
    assert (hit.symbol, hit.symbol_offset) == ("start", 2)
    assert path.read_bytes()[hit.file_offset :].startswith(WRPKRU)
    assert str(hit) == (
        "wrpkru at start+0x2 (address 0x401002, file offset 0x1002), in:\n"
        "    0x401001:  b8 0f 01 ef 00  mov eax, 0xef010f"
    )


@pytest.mark.parametrize(
    ("body", "instructions"),
    [
        ("nop\nrol eax, 15\nadd edi, ebp\nret", ["rol eax, 0xf", "add edi, ebp"]),
        ("mov ax, 0x010f\nout dx, eax\nret", ["mov ax, 0x10f", "out dx, eax"]),
        ("mov al, 15\nscasb\nsub al, 1\nret", ["mov al, 0xf", "scasb", "sub al, 1"]),
    ],
)
def test_bytes_across_instructions_are_explained(tmp_path, body, instructions):
    (hit,) = scan_file(program(tmp_path, body))
    assert [each.text for each in hit.instructions] == instructions


def test_decoding_starts_at_the_symbol(tmp_path):
    # The stray byte would swallow the next function's start if decoding ran on from before it.
    source = function("db 0xb8", "first") + function("nop\n.inner:\nmov ecx, 0xef010f", "second")
    (hit,) = scan_file(link(assemble(tmp_path, source)))
    assert (hit.symbol, hit.symbol_offset) == ("second", 2)
    assert [each.text for each in hit.instructions] == ["mov ecx, 0xef010f"]


def test_label_without_a_size_names_a_hit(tmp_path):
    (hit,) = scan_file(link(assemble(tmp_path, "nop\nplain:\nnop\nwrpkru")))
    assert (hit.symbol, hit.symbol_offset) == ("plain", 1)


def test_stripped_program_is_reported_by_section(tmp_path):
    (hit,) = scan_file(link(assemble(tmp_path, function("nop\nwrpkru")), flags=["--strip-all"]))
    assert (hit.symbol, hit.symbol_offset) == (".text", 1)


def test_data_passes_in_objects_and_programs(tmp_path):
    source = function("ret") + "section .rodata\nwrpkru\nsection .data\nwrpkru\n"
    assert scan_file(assemble(tmp_path, source)) == []
    assert scan_file(link(assemble(tmp_path, source))) == []


def test_constants_that_share_the_code_segment_are_scanned(tmp_path):
    source = function("ret") + "section .rodata\ntable:\nwrpkru\n"
    (hit,) = scan_file(link(assemble(tmp_path, source), flags=["-z", "noseparate-code"]))
    assert hit.symbol == "table"


def test_every_executable_section_of_an_object_is_scanned(tmp_path):
    source = function("wrpkru") + "section .other exec\nnop\nthere:\nxrstor [rax]\n"
    hits = scan_file(assemble(tmp_path, source))
    assert [(hit.name, hit.symbol, hit.address) for hit in hits] == [
        ("wrpkru", "start", 0),
        ("xrstor", "there", 1),
    ]


def test_bytes_made_by_relocation_show_only_once_linked(tmp_path):
    source = "extern far_away\n" + function("mov eax, far_away") + "section .rodata\ndb 0"
    unlinked = assemble(tmp_path, source)
    assert scan_file(unlinked) == []
    assert len(scan_file(link(unlinked, flags=["--defsym=far_away=0xef010f"]))) == 1


def test_report_stops_at_the_limit(tmp_path):
    hits = scan_file(program(tmp_path, f"times {MAX_HITS * 3} wrpkru"))
    assert [hit.symbol_offset for hit in hits] == list(range(0, MAX_HITS * 3, 3))
