"""A file that cannot be read is refused by name, and is never called clean."""

import os
import random
import struct
from collections import Counter

import pytest

from binscan import NotElfError, program_features, scan_file
from tests.tools.binscan.elf_files import PAGE, WRPKRU, Load, assemble, function, handmade, link


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    unlinked = assemble(tmp_path_factory.mktemp("originals"), function("nop\nwrpkru\nret"))
    linked = link(unlinked, flags=["-z", "noseparate-code"])
    return {"object": unlinked.read_bytes(), "program": linked.read_bytes()}


def patched(data, offset, layout, value):
    data = bytearray(data)
    struct.pack_into(layout, data, offset, value)
    return data


@pytest.mark.parametrize(
    ("kind", "offset", "layout", "value", "cause"),
    [
        ("program", 0, "B", 0, "not an ELF file"),
        ("program", 4, "B", 1, "not a 64-bit"),
        ("program", 5, "B", 2, "not a 64-bit"),
        ("program", 16, "<H", 4, "ET_CORE"),
        ("program", 18, "<H", 183, "EM_AARCH64"),
        ("program", 32, "<Q", 2**63, "end of its segments"),
        ("program", 54, "<H", 0, "wrong size"),
        ("program", 56, "<H", 0, "no loadable segment"),
        ("program", 64 + 16, "<Q", 2**64 - 1, "wraps around"),
        ("program", 64 + 32, "<Q", 2**40, "end of a segment"),
        ("object", 40, "<Q", 0, "no sections"),
        ("object", 58, "<H", 1, "wrong size"),
        ("object", 60, "<H", 0, "sections is empty"),
        ("object", 60, "<H", 60_000, "end of its sections"),
    ],
)
def test_damaged_header(tmp_path, originals, kind, offset, layout, value, cause):
    path = tmp_path / "damaged"
    path.write_bytes(patched(originals[kind], offset, layout, value))
    with pytest.raises(NotElfError, match=f"damaged: .*{cause}"):
        scan_file(path)


def test_what_is_not_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "pipe"):
        with pytest.raises(NotElfError, match="not a regular file"):
            scan_file(path)
    with pytest.raises(NotElfError, match="absent: No such file"):
        scan_file(tmp_path / "absent")


def test_limits(tmp_path):
    many = handmade(
        tmp_path / "many", [Load(index * PAGE, 8 * PAGE, 1) for index in range(257)], {}
    )
    with pytest.raises(NotElfError, match="257 segments, more than the limit"):
        scan_file(many)
    repeated = handmade(tmp_path / "repeated", [Load(0, 8 * PAGE, 5 << 20)] * 256, {})
    with pytest.raises(NotElfError, match="add up to more than 1 GiB"):
        scan_file(repeated)
    os.truncate(many, 2**30 + 1)
    with pytest.raises(NotElfError, match="larger than the limit"):
        scan_file(many)


def test_section_count_kept_in_the_first_section(tmp_path, originals):
    data = originals["object"]
    (table,), (count,) = struct.unpack_from("<Q", data, 40), struct.unpack_from("<H", data, 60)
    path = tmp_path / "extended.o"
    path.write_bytes(patched(patched(data, 60, "<H", 0), table + 32, "<Q", count))
    assert [hit.symbol for hit in scan_file(path)] == ["start"]


def test_every_truncation_of_a_program_is_refused(tmp_path, originals):
    path = tmp_path / "short"
    for length in range(len(originals["program"])):
        path.write_bytes(originals["program"][:length])
        with pytest.raises(NotElfError):
            scan_file(path)


def test_symbol_names_cannot_control_the_terminal(tmp_path, originals):
    path = tmp_path / "escape"
    path.write_bytes(originals["program"].replace(b"start\0", b"\x1b[2J\n\0"))
    assert [hit.symbol for hit in scan_file(path)] == ["?[2J?"]


@pytest.mark.parametrize("kind", ["object", "program"])
def test_random_damage_gives_an_answer_or_a_refusal(tmp_path, originals, kind):
    generator = random.Random(kind)
    path = tmp_path / "damaged"
    outcomes = Counter()
    for _ in range(500):
        data = bytearray(originals[kind])
        for _ in range(generator.randint(1, 6)):
            width = generator.choice([1, 1, 2, 8])
            offset = generator.randrange(len(data) // width) * width
            choices = [bytes(width), b"\xff" * width, generator.randbytes(width)]
            data[offset : offset + width] = generator.choice(choices)
        path.write_bytes(data)
        try:
            program_features(path)
            hits = scan_file(path)
        except NotElfError:
            outcomes["refused"] += 1
            continue
        for hit in hits:
            assert data[hit.file_offset] == WRPKRU[0]
            assert str(hit).startswith(hit.name)
        outcomes["hit" if hits else "clean"] += 1
    assert outcomes["refused"] > 50
    assert outcomes["hit"] > 50
