"""Which bytes count as executable: whole pages, and the joins between pages and segments."""

import pytest

from binscan import scan_file
from tests.tools.binscan.elf_files import PAGE, READ, WRITE, WRPKRU, Load, handmade

BASE = 0x400000


def addresses(tmp_path, loads, contents, size=None):
    return [hit.address for hit in scan_file(handmade(tmp_path / "a.elf", loads, contents, size))]


def split_wrpkru(cut, first_end, second_start):
    return {first_end - cut: WRPKRU[:cut], second_start: WRPKRU[cut:]}


@pytest.mark.parametrize("cut", [1, 2])
class TestJoins:
    def test_between_pages(self, tmp_path, cut):
        loads = [Load(BASE, PAGE, 2 * PAGE)]
        assert addresses(tmp_path, loads, {2 * PAGE - cut: WRPKRU}) == [BASE + PAGE - cut]

    @pytest.mark.parametrize("order", [1, -1])
    def test_between_segments_that_are_apart_in_the_file(self, tmp_path, cut, order):
        loads = [Load(BASE, 3 * PAGE, PAGE), Load(BASE + PAGE, PAGE, PAGE)][::order]
        path = handmade(tmp_path / "a.elf", loads, split_wrpkru(cut, 4 * PAGE, PAGE))
        (hit,) = scan_file(path)
        assert (hit.address, hit.file_offset) == (BASE + PAGE - cut, 4 * PAGE - cut)
        assert [each.text for each in hit.instructions] == ["wrpkru"]

    def test_between_segments_within_a_page(self, tmp_path, cut):
        loads = [Load(BASE, PAGE, 100), Load(BASE + 100, 3 * PAGE + 100, 100)]
        contents = split_wrpkru(cut, PAGE + 100, 3 * PAGE + 100)
        assert addresses(tmp_path, loads, contents) == [BASE + 100 - cut]

    def test_neighbours_only_in_the_file_pass(self, tmp_path, cut):
        loads = [Load(BASE, PAGE, PAGE), Load(BASE + 2 * PAGE, 2 * PAGE, PAGE)]
        assert addresses(tmp_path, loads, {2 * PAGE - cut: WRPKRU}) == []

    def test_running_into_a_data_page_passes(self, tmp_path, cut):
        loads = [Load(BASE, PAGE, PAGE), Load(BASE + PAGE, 2 * PAGE, PAGE, READ)]
        assert addresses(tmp_path, loads, {2 * PAGE - cut: WRPKRU}) == []


def test_one_byte_from_each_of_three_segments(tmp_path):
    loads = [Load(BASE + index, PAGE * (index + 1) + 7, 1) for index in range(3)]
    contents = {load.offset: bytes([byte]) for load, byte in zip(loads, WRPKRU, strict=True)}
    assert addresses(tmp_path, loads, contents) == [BASE]


@pytest.mark.parametrize("within_page", [0, 97, 198, PAGE - 3])
def test_the_rest_of_a_segments_page_is_scanned(tmp_path, within_page):
    loads = [Load(BASE + 100, PAGE + 100, 100)]
    assert addresses(tmp_path, loads, {PAGE + within_page: WRPKRU}) == [BASE + within_page]


def test_the_pages_around_a_segment_are_not(tmp_path):
    loads = [Load(BASE + 100, PAGE + 100, 100)]
    assert addresses(tmp_path, loads, {PAGE - 3: WRPKRU, 2 * PAGE: WRPKRU}) == []


def test_data_that_shares_a_page_with_code_is_scanned(tmp_path):
    loads = [Load(BASE, PAGE, 100), Load(BASE + 200, 3 * PAGE + 200, PAGE, READ | WRITE)]
    contents = {3 * PAGE + 300: WRPKRU, 4 * PAGE + 10: WRPKRU}
    assert addresses(tmp_path, loads, contents) == [BASE + 300]


@pytest.mark.parametrize("order", [1, -1])
def test_a_segment_cannot_hide_under_another(tmp_path, order):
    loads = [Load(BASE, PAGE, PAGE), Load(BASE, 2 * PAGE, PAGE)][::order]
    assert addresses(tmp_path, loads, {PAGE + 5: WRPKRU}) == [BASE + 5]


def test_last_bytes_of_the_file(tmp_path):
    assert addresses(tmp_path, [Load(BASE, PAGE, 3)], {PAGE: WRPKRU}, size=PAGE + 3) == [BASE]


def test_last_bytes_of_the_address_space(tmp_path):
    loads = [Load(2**64 - PAGE, PAGE, PAGE)]
    assert addresses(tmp_path, loads, {2 * PAGE - 3: WRPKRU}) == [2**64 - 3]


def test_huge_zero_filled_tail_costs_nothing(tmp_path):
    loads = [Load(BASE, PAGE, 3, extra_memory=2**60)]
    assert addresses(tmp_path, loads, {PAGE: WRPKRU}) == [BASE]
