"""A rebuild sees every input. Each case changes one, and the program's text must follow."""

import os
import subprocess

import pytest

from composer.build.program import flat_file
from composer.host.toolchain import AR, GCC
from composer.image.assemble import build_programs
from composer.plan.system import read_system
from tests.composer.projects import entry, refusal, write_project

OLD, NEW = "the old text", "the new text"
NAMES = ["c", "c_include", "s", "big_s", "nasm", "nasm_include", "nasm_macro", "lto"]
NAMES += ["shadowed", "beside", "probed", "flag", "response", "archive", "found", "script"]


def section(name, body):
    return f".section .rodata.{name}\n.globl {name}\n{name}: {body}\n.byte 0\n.text\n"


def in_c(name, body):
    return "__asm__(" + "".join(f'"{line}\\n"' for line in quoted_lines(name, body)) + ");\n"


def quoted_lines(name, body):
    return section(name, body).replace('"', '\\"').splitlines()


def in_nasm(name, body):
    return f"section .rodata\nglobal {name}\n{name}:\n{body}\ndb 0\n"


def text(name, macro):
    return f"const char {name}[] = {macro};\n"


SETTINGS = """
include = ["first", "second"]
libraries = ["../vendor/libarchive.a", "../optimised"]
cflags = ['-DFLAG="[flag] {}"', "@{folder}/flags"]
ldflags = ["-L../early", "-L../vendor", "-lfound", "{folder}/extra.ld"]
"""
FILES = {
    "app/main.c": "#include <stdio.h>\n"
    + "".join(f"extern const char {name}[];\n" for name in NAMES)
    + f"int main(void) {{ {''.join(f'puts({name});' for name in NAMES)} }}\n",
    "app/c.c": in_c("c", '.incbin "c data.bin"'),
    "app/c data.bin": f"[c] {OLD}",
    "app/c_include.c": in_c("c_include", '.include "c.inc"'),
    "app/c.inc": f'.ascii "[c_include] {OLD}"\n',
    "app/deep/er/s.s": section("s", '.incbin "s.bin"'),
    "app/deep/er/s.bin": f"[s] {OLD}",
    "app/big_s.S": '#include "big_s.h"\n' + section("big_s", ".ascii TEXT"),
    "app/big_s.h": f'#define TEXT "[big_s] {OLD}"\n',
    "app/nasm.asm": in_nasm("nasm", 'incbin "nasm.bin"'),
    "app/nasm.bin": f"[nasm] {OLD}",
    "app/nasm_include.asm": in_nasm("nasm_include", "%INCLUDE `nasm.inc`"),
    "app/nasm.inc": f'db "[nasm_include] {OLD}"\n',
    "app/macro/nasm_macro.asm": in_nasm("nasm_macro", '%define FILE "m.inc"\n%include FILE'),
    "app/macro/m.inc": f'db "[nasm_macro] {OLD}"\n',
    "optimised/library.toml": 'cflags = ["-flto"]',
    "app/first/unrelated.h": "",
    "app/shadowed.c": "#include <sub/shadowed.h>\n" + text("shadowed", "TEXT"),
    "app/second/sub/shadowed.h": f'#define TEXT "[shadowed] {OLD}"\n',
    "app/deep/beside.c": '#include "beside.h"\n' + text("beside", "TEXT"),
    "app/second/beside.h": f'#define TEXT "[beside] {OLD}"\n',
    "app/probed.c": f'#if __has_include("mark.h")\n#define TEXT "[probed] {NEW}"\n#else\n'
    + f'#define TEXT "[probed] {OLD}"\n#endif\n'
    + text("probed", "TEXT"),
    "app/flags.c": text("flag", "FLAG") + text("response", "RESPONSE"),
    "early/unrelated": "",
}


def make_archive(path, name, words):
    source = text(name, f'"[{name}] {words}"')
    path.parent.mkdir(exist_ok=True)
    member = path.with_suffix(".o")
    subprocess.run([GCC, "-xc", "-c", "-", "-o", member], input=source, text=True, check=True)
    subprocess.run([AR, "rc", path, member], check=True)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)


@pytest.mark.parametrize("place", ["plain", pytest.param("it's a #$ b", marks=pytest.mark.long)])
def test_each_kind_of_input_is_seen_even_with_an_old_date(tmp_path, place):
    folder = tmp_path / place
    files = FILES | {
        "app/component.toml": SETTINGS.format(OLD, folder=tmp_path),
        "optimised/lto.c": in_c("lto_bytes", f'.incbin "{tmp_path}/lto.bin"')
        + "extern const char lto_bytes[];\nconst char *const lto[] = {lto_bytes};",
    }
    spec = write_project(folder, entry("app"), files)
    write(tmp_path / "lto.bin", f"[lto] {OLD}")
    write(tmp_path / "flags", f"""'-DRESPONSE="[response] {OLD}"'""")
    write(tmp_path / "extra.ld", "script = before;")
    write(folder / "app/targets.s", section("before", f'.ascii "[script] {OLD}"'))
    write(folder / "app/others.s", section("after", f'.ascii "[script] {NEW}"'))
    make_archive(folder / "vendor/libarchive.a", "archive", OLD)
    make_archive(folder / "vendor/libfound.a", "found", OLD)

    def changed():
        program = flat_file(build_programs(spec)["app"]).read_bytes()
        return {name for name in NAMES if f"[{name}] {NEW}".encode() in program}

    def edit(*paths):
        for path in paths:
            path.write_text(path.read_text().replace(OLD, NEW))

    def backdate():
        for path in tmp_path.rglob("*"):
            if path.is_file() and path.stat().st_mtime > 0:
                os.utime(path, (0, 0))

    backdate()
    assert changed() == set()
    elf = build_programs(spec)["app"]
    built = elf.stat().st_mtime_ns
    write(folder / "app/notes.txt", "")
    assert build_programs(spec)["app"].stat().st_mtime_ns == built

    # Each of these has an object to itself.
    edit(*(path for each in ("*.bin", "*.inc", "big_s.h") for path in tmp_path.rglob(each)))
    write(folder / "app/first/sub/shadowed.h", f'#define TEXT "[shadowed] {NEW}"')
    write(folder / "app/deep/beside.h", f'#define TEXT "[beside] {NEW}"')
    write(folder / "app/second/mark.h", "")
    backdate()
    expected = set(NAMES[: NAMES.index("flag")])
    assert changed() == expected

    # Any of these would hide the next.
    for name, change in {
        "archive": lambda: make_archive(folder / "vendor/libarchive.a", "archive", NEW),
        "found": lambda: make_archive(folder / "early/libfound.a", "found", NEW),
        "script": lambda: write(tmp_path / "extra.ld", "script = after;"),
        "response": lambda: edit(tmp_path / "flags"),
        "flag": lambda: edit(folder / "app/component.toml"),
    }.items():
        change()
        backdate()
        expected.add(name)
        assert changed() == expected

    for name in ("first/sub/shadowed.h", "second/mark.h"):
        (folder / "app" / name).unlink()
    assert changed() == expected - {"shadowed", "probed"}
    (folder / "app/nasm.inc").unlink()
    assert "could not assemble app/nasm_include.asm" in refusal(spec, build_programs)


def test_new_and_removed_sources(tmp_path):
    main = '#include <stdio.h>\n__attribute__((weak)) char name[] = "";\nint main() { puts(name); }'
    spec = write_project(tmp_path, entry("app"), {"app/main.c": main})
    source = tmp_path / "app/more/name.c"
    for exists in (False, True, False):
        write(source, f'char name[] = "{NEW}";') if exists else source.unlink(missing_ok=True)
        assert (NEW.encode() in flat_file(build_programs(spec)["app"]).read_bytes()) == exists


@pytest.mark.long
def test_more_objects_than_one_command_can_name(tmp_path):
    names = [f"{'part_' * 20}{number}" for number in range(2600)]
    files = {
        f"app/{name}.s": f".section .note.GNU-stack\n.data\n{name}: .byte 1\n" for name in names
    }
    assert build_programs(write_project(tmp_path, entry("app"), files))["app"].exists()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("plugin.cpp", "Janus does not compile C++"),
        ("deep/er/plugin.CC", "Janus does not compile C++"),
        ("src/lib.rs", "Janus does not compile Rust"),
        ("solver.F90", "Janus does not compile Fortran"),
        ("MAIN.C", "Janus builds no .C file: give it the suffix .c if it is one"),
        ("FAST.ASM", "Janus builds no .ASM file: give it the suffix .asm if it is one"),
    ],
)
@pytest.mark.parametrize("home", ["app/component.toml", "util/library.toml"])
def test_other_sources_are_refused_by_name_unless_excluded(tmp_path, home, name, expected):
    folder, settings = home.split("/")
    files = {"app/component.toml": 'libraries = ["../util"]\n', "util/library.toml": ""}
    spec = write_project(tmp_path, entry("app"), files | {f"{folder}/{name}": ""})
    message = refusal(spec)
    assert message.startswith(f"{folder}/{name}: {expected}")
    assert message.endswith(f'name it in "exclude" in {settings}')
    for pattern in (name, f"./{name.split('/')[0]}/", f"*{name[-3:]}"):
        write(tmp_path / home, f'{files[home]}exclude = ["{pattern}"]')
        read_system(spec)


def test_a_link_to_a_folder_is_refused_only_if_it_hides_sources(tmp_path):
    files = {"headers/a.h": "", "shared/deep/a.c": "", "app/own/b.c": ""}
    spec = write_project(tmp_path, entry("app"), files)
    for name, target in {"h": "../headers", "again": "own", "more": "../shared"}.items():
        (tmp_path / "app" / name).symlink_to(target)
    (message,) = refusal(spec).splitlines()
    assert message.startswith("app/more: the sources behind a link to a folder are not built")
    for mend in ('libraries = ["./more"]', 'exclude = ["more"]'):
        write(tmp_path / "app/component.toml", mend)
        read_system(spec)


def test_third_party_code_sees_a_header_that_newly_shadows(tmp_path):
    settings = 'include = ["."]\n[upstream]\npackage = "musl"\nsources = ["src/stdlib/abs.c"]'
    spec = write_project(tmp_path, entry("app"), {"app/component.toml": settings})
    built = build_programs(spec)["app"].stat().st_mtime_ns
    for header, is_included in (("stdio.h", False), ("stdlib.h", True)):
        write(tmp_path / "app" / header, "")
        assert (build_programs(spec)["app"].stat().st_mtime_ns != built) == is_included


def test_an_excluded_file_is_not_built_and_can_be_included(tmp_path):
    files = {
        "app/component.toml": 'exclude = ["arm", "part.c"]',
        "app/arm/fast.S": "bx lr",
        "app/part.c": "int part(void) { return 0; }",
        "app/main.c": '#include "part.c"\nint main(void) { return part(); }',
    }
    assert build_programs(write_project(tmp_path, entry("app"), files))["app"].exists()


@pytest.mark.parametrize("name", ["../other", "/tmp", "."])
def test_exclude_stays_below_its_folder(tmp_path, name):
    spec = write_project(tmp_path, entry("app"), {"app/component.toml": f'exclude = ["{name}"]'})
    assert refusal(spec) == f'app/component.toml:1: "{name}" is not below this folder'
