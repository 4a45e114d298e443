"""The scanner against an oracle that shares none of its logic: a toy loader and a decoder."""

from hypothesis import given, settings
from hypothesis import strategies as st
from iced_x86 import Decoder, Mnemonic

from binscan import scan_file
from tests.tools.binscan.elf_files import EXECUTE, PAGE, READ, Load, handmade

BASE = 0x10000
FORBIDDEN = {Mnemonic.WRPKRU: "wrpkru", Mnemonic.XRSTOR: "xrstor", Mnemonic.WRGSBASE: "wrgsbase"}


def meaning(code):
    """What a CPU could make of three bytes, with or without the prefix that wrgsbase needs."""
    for prefix in (b"", b"\xf3"):
        if name := FORBIDDEN.get(Decoder(64, prefix + code + bytes(8)).decode().mnemonic):
            return name
    return None


def expected_hits(data, loads):
    memory = {}
    for load in loads:
        if load.flags & EXECUTE:
            last_page = (load.address + load.size - 1) // PAGE
            for address in range(load.address // PAGE * PAGE, (last_page + 1) * PAGE):
                memory[address] = data[load.offset + address - load.address]
    return [
        (address, name)
        for address in sorted(memory)
        if memory[address] == 0x0F
        and address + 2 in memory
        and (name := meaning(bytes(memory[address + index] for index in range(3))))
    ]


def test_every_two_byte_opcode_and_following_byte(tmp_path):
    code = b"".join(bytes([0x0F, *divmod(tail, 256), 0x90]) for tail in range(1 << 16))
    loads = [Load(BASE, PAGE, len(code))]
    path = handmade(tmp_path / "all.elf", loads, {PAGE: code})
    found = [(hit.address, hit.name) for hit in scan_file(path)]
    assert found == expected_hits(path.read_bytes(), loads)
    assert len(found) == 1 + 24 + 8


fragments = st.lists(
    st.sampled_from(["0f", "0f01", "0fae", "01ef", "ae28", "aedf", "ef", "6f", "e8", "d8", "f3"]),
    min_size=1,
    max_size=4,
).map(lambda parts: bytes.fromhex("".join(parts)))


@st.composite
def programs(draw):
    """Segments on pages of their own, shuffled in the file, with fragments at every edge."""
    loads, contents = [], {}
    address = BASE
    for slot in draw(st.permutations(range(draw(st.integers(1, 4))))):
        address += draw(st.sampled_from([0, 0, 0, PAGE]))
        start, span = PAGE * (1 + 2 * slot), PAGE * draw(st.integers(1, 2))
        lead, trail = draw(st.integers(0, 9)), draw(st.integers(0, 9))
        flags = draw(st.sampled_from([READ | EXECUTE, READ | EXECUTE, EXECUTE, READ]))
        loads.append(Load(address + lead, start + lead, span - lead - trail, flags))
        for page in range(start, start + span, PAGE):
            head, tail = draw(fragments), draw(fragments)
            contents |= {page: head, page + PAGE - len(tail): tail}
        address += span
    return draw(st.permutations(loads)), contents


@settings(max_examples=200)
@given(programs())
def test_random_layouts(tmp_path_factory, program):
    loads, contents = program
    path = handmade(tmp_path_factory.getbasetemp() / "random.elf", loads, contents)
    hits = scan_file(path)
    assert [(hit.address, hit.name) for hit in hits] == expected_hits(path.read_bytes(), loads)
    for hit in hits:
        shown = b"".join(each.code for each in hit.instructions)
        assert meaning(shown[hit.address - hit.instructions[0].address :][:3]) == hit.name
