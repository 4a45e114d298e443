"""Python and NASM get their numbers from C headers."""

import struct
import subprocess

import pytest

from composer.build import nasm
from composer.errors import JanusError
from composer.host import layout

HEADER = """
#pragma once
#include <stdint.h>
#include "inner.h"
enum { NEGATIVE = -0x1003, BYTE = 200 };
enum { WIDE = 96ULL << 30, TOP = 0xffffffff80000000 };
struct outer {
    uint8_t tag;
    struct inner pair[2];
    union { uint16_t narrow; const char *pointer; };
    uint32_t rest[];
} __attribute__((aligned(64)));
"""
INNER = "#pragma once\nenum { SHARED = 1 };\nstruct inner { uint16_t a; uint64_t b; };\n"


@pytest.fixture
def headers(tmp_path, monkeypatch):
    monkeypatch.setenv("JANUS_CACHE", str(tmp_path / "cache"))
    (tmp_path / "outer.h").write_text(HEADER)
    (tmp_path / "inner.h").write_text("#include <stdint.h>\n" + INNER)
    return tmp_path


def test_enumerators_and_structures(headers):
    found = layout.read_layout(["outer.h"], [headers])
    assert found.constants == {
        "SHARED": 1,
        "NEGATIVE": -0x1003,
        "BYTE": 200,
        "WIDE": 96 << 30,
        "TOP": 0xFFFFFFFF80000000,
    }
    assert found.sizes == {"inner": 16, "outer": 64}
    assert found.fields["outer"] == {
        "tag": [0, 1],
        "pair": [8, 32],
        "narrow": [40, 2],
        "pointer": [40, 8],
        "rest": [48, 0],
    }


def test_packing_refuses_what_would_be_cut_or_left_out(headers):
    found = layout.read_layout(["outer.h"], [headers])
    assert found.pack("inner", {"a": 1, "b": 2}) == struct.pack("<H6xQ", 1, 2)
    with pytest.raises(JanusError, match=r"inner\.a does not fit"):
        found.pack("inner", {"a": 1 << 16, "b": 0})
    with pytest.raises(JanusError, match=r"disagree about \['b'\]"):
        found.pack("inner", {"a": 1})


def test_cached_until_an_included_header_changes(headers, monkeypatch):
    first = layout.read_layout(["outer.h"], [headers])
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert layout.read_layout(["outer.h"], [headers]) == first
    (headers / "inner.h").write_text(INNER.replace("SHARED = 1", "SHARED = 2"))
    assert layout.read_layout(["outer.h"], [headers])["SHARED"] == 2


def test_a_broken_header_is_named(headers):
    (headers / "inner.h").write_text("struct inner { oops };")
    with pytest.raises(JanusError, match=r"(?s)outer\.h does not compile.*inner\.h:1.*error"):
        layout.read_layout(["outer.h"], [headers])


def test_nasm_sees_the_same_numbers_through_nested_includes(headers):
    (headers / "real.inc").write_text('%include "inner.inc"\n')
    (headers / "data.asm").write_text(
        '%include "outer.inc"\n%include "real.inc"\n'
        "dq 1 - NEGATIVE, TOP, SHARED, outer.pair + inner.b, outer_size\n"
    )
    nasm.prepare_includes(headers / "data.asm", [headers], headers / "generated")
    subprocess.run(["nasm", "-Werror", "-Igenerated", "data.asm"], cwd=headers, check=True)
    numbers = struct.unpack("<5Q", (headers / "data").read_bytes())
    assert numbers == (0x1004, 0xFFFFFFFF80000000, 1, 16, 64)
