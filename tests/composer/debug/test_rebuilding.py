"""The same inputs give the same image anywhere, and an edit redoes only what it touches."""

import pytest

from composer.image.assemble import build_image
from tests.composer.debug.checkouts import Checkout, copy_with_other_times
from tests.composer.projects import write_project
from tests.support import build

# Without the C library, which would take most of a minute to build anew.
SPEC = "".join(f'[[components]]\nname = "{name}"\nimg = "./{name}"\n' for name in ("one", "two"))
PROGRAM = """
#include <place.h>
const char *volatile kept;
const char *library_place(void);
int main(void) { kept = __FILE__ __DATE__ __TIME__ __TIMESTAMP__; kept = header_place(); return 0; }
void janus_libc_start(void) { kept = library_place(); main(); }
"""
FILES = {
    **{f"{name}/main.c": PROGRAM for name in ("one", "two")},
    **{f"{name}/component.toml": 'libc = false\nlibraries = ["../lib"]' for name in ("one", "two")},
    "one/other.c": "int other;",
    "lib/place.h": "static inline const char *header_place(void) { return __FILE__; }",
    "lib/place.c": "const char *library_place(void) { return __FILE__ __TIMESTAMP__; }",
}


def test_a_small_project(tmp_path):
    expected = build_image(write_project(tmp_path / "plain", SPEC, FILES)).image.read_bytes()
    assert all(name in expected for name in (b"main.c", b"place.h", b"place.c"))
    checkout = Checkout.make(tmp_path)
    project = checkout.root / "examples/my = project"
    copy_with_other_times(tmp_path / "plain", project)
    assert checkout.build(project / "s.toml")[0] == expected
    assert checkout.build(project / "s.toml") == (expected, [])

    (project / "one/main.c").write_text(PROGRAM.replace("__DATE__", '"edited"'))
    image, made = checkout.build(project / "s.toml")
    assert b"edited" in image
    assert made == ["main.o", "one.elf", "one.flat", "one.json"]


@pytest.mark.long
def test_memcached(tmp_path):
    spec = "composer-specs/memcached.toml"
    expected = build(spec).image.read_bytes()
    checkout = Checkout.make(tmp_path)
    assert checkout.build(spec)[0] == expected

    with (checkout.root / "components/memcached-tenant/main.c").open("a") as source:
        source.write("/* edited */\n")
    made = checkout.build(spec)[1]
    assert made == ["main.o", *(f"memcached-tenant.{each}" for each in ("elf", "flat", "json"))]
