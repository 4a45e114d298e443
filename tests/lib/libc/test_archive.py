"""Properties of the whole library, whatever part of it a program links."""

import os
import subprocess

import pytest
from elftools.elf.elffile import ELFFile
from iced_x86 import Decoder, Mnemonic

from binscan import program_features
from composer.build import musl
from composer.host.sources import unpacked_source
from composer.host.toolchain import GCC
from composer.paths import cache_dir
from tests.support import build

# What the runtime and the linker script provide.
_NOT_LIBCS = ("janus_", "__init_array_", "__fini_array_", "_DYNAMIC", "_GLOBAL_OFFSET_TABLE_")


@pytest.fixture(scope="module")
def whole_library(tmp_path_factory):
    """Every member of libc and of the POSIX layer in one file, with what they need of libgcc."""
    build("tests/lib/libc/programs.toml")
    linked = tmp_path_factory.mktemp("libc") / "libc.o"
    archives = [cache_dir() / f"libraries/{name}.a" for name in ("libc", "libc-wide")]
    archives.append(max(cache_dir().glob("libraries/posix-*.a"), key=os.path.getmtime))
    archive = ["-Wl,--whole-archive", *archives, "-Wl,--no-whole-archive"]
    subprocess.run([GCC, "-r", "-nostdlib", *archive, "-lgcc", "-o", linked], check=True)
    return linked


def test_nothing_refers_to_what_was_left_out(whole_library):
    with whole_library.open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".symtab").iter_symbols()
        undefined = {
            symbol.name
            for symbol in symbols
            if symbol["st_shndx"] == "SHN_UNDEF" and symbol["st_info"]["bind"] == "STB_GLOBAL"
        }
    assert "janus_now" in undefined
    assert {name for name in undefined if not name.startswith(_NOT_LIBCS)} == set()


def test_library_does_not_need_fs(whole_library):
    assert not program_features(whole_library).uses_fs


def test_library_makes_no_system_call(whole_library):
    with whole_library.open("rb") as file:
        mnemonics = {
            instruction.mnemonic
            for section in ELFFile(file).iter_sections()
            if section.name.startswith(".text")
            for instruction in Decoder(64, section.data())
        }
    assert Mnemonic.SQRTSD in mnemonics
    assert Mnemonic.SYSCALL not in mnemonics


def test_preparing_again_touches_nothing(tmp_path):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.h")}

    first = musl.prepare(unpacked_source("musl"), tmp_path)
    for path in stamps():
        os.utime(path, ns=(0, 0))
    assert musl.prepare(unpacked_source("musl"), tmp_path) == first
    assert set(stamps().values()) == {0}
