"""A project's own libraries and flags, by relative paths."""

import subprocess

import pytest

from composer.host.toolchain import AR, GCC
from composer.image.assemble import build_image
from tests.composer.projects import entry, refusal, write_project
from tests.support import run_system

MAIN = """
#include <stdio.h>
#include <scale.h>
#include <extra.h>
int prebuilt(void), inner(void);
int main(void) { printf("%d %d %d %d %d\\n", scale(2), prebuilt(), inner(), EXTRA, OWN); }
"""
FILES = {
    "app/main.c": MAIN,
    "app/component.toml": """
        libraries = ["../my libs/libc", "./inner"]
        cflags = ["-I../headers", "-DOWN=5"]
    """,
    "app/inner/library.toml": 'cflags = ["-DINNER=3"]',
    "app/inner/inner.c": "int inner(void) { return INNER; }",
    "headers/extra.h": "#define EXTRA 4",
    "my libs/libc/library.toml": 'libraries = ["../factor", "../../vendor/libold.a"]',
    "my libs/libc/scale.h": "int scale(int);",
    "my libs/libc/scale.c": "#include <factor.h>\nint scale(int n) { return n * FACTOR; }",
    "my libs/factor/library.toml": 'include = ["public"]',
    "my libs/factor/public/factor.h": "#define FACTOR 10",
    "other/main.c": "#include <scale.h>\nint main(void) { return scale(1) != 10; }",
    "other/component.toml": 'libraries = ["../my libs/libc"]',
    "vendor/old.c": "int prebuilt(void) { return VALUE; }",
}


def make_archive(folder, value):
    for command in (
        [GCC, f"-DVALUE={value}", "-fPIE", "-c", "old.c"],
        [AR, "rc", "libold.a", "old.o"],
    ):
        subprocess.run(command, cwd=folder / "vendor", check=True)


def test_shared_nested_and_prebuilt_libraries(tmp_path):
    spec = write_project(tmp_path, entry("app") + entry("other", "./other"), FILES)
    make_archive(tmp_path, 1)
    build_image(spec)
    make_archive(tmp_path, 2)
    result = run_system(spec)
    assert result.status == 0
    assert "[app] 20 2 3 4 5\n" in result.console


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("../utl", 'unknown library "../utl": no such path; did you mean "../util"?'),
        ("own", 'unknown library "own"; for your own write "./own"'),
        ("zzz", 'unknown library "zzz" (known: lwip, programs)'),
        ("./main.c", '"./main.c" is neither a folder nor a static archive (.a)'),
    ],
)
def test_bad_library(tmp_path, name, expected):
    files = {"app/component.toml": f'libraries = [\n"{name}"]', "util/a.h": "", "app/own/a.h": ""}
    assert (
        refusal(write_project(tmp_path, entry("app"), files)) == f"app/component.toml:2: {expected}"
    )


def test_libraries_that_need_each_other(tmp_path):
    needs = {"app/component": "a", "a/library": "b", "b/library": "a"}
    files = {f"{file}.toml": f'libraries = ["../{name}"]' for file, name in needs.items()}
    message = refusal(write_project(tmp_path, entry("app"), files))
    assert message == 'b/library.toml:1: the library "../a" needs itself'
