"""Interface files, and the C that is made of them."""

import contextlib
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from composer.build import stubs
from composer.errors import JanusError
from composer.host.toolchain import GCC
from composer.paths import SOURCE_ROOT
from composer.plan.system import read_system
from composer.spec.idl.interface import read_interface
from composer.spec.idl.syntax import Constant, Function, Word
from tests.composer.projects import ADDER, entry, refusal, write_project

BAD_INTERFACES = {
    "empty": ("# nothing\n", "x.idl:1: an interface has 1 to 128 functions, not 0"),
    "too many": (
        "".join(f"f{i}()\n" for i in range(129)),
        ":129: an interface has 1 to 128 functions",
    ),
    "syntax": ("f()\nlong g(int a);", "x.idl:2: expected `name(argument: type)"),
    "no type": ("f(a)", 'x.idl:1: expected `name: type`, not "a"'),
    "unknown type": ("f(a: u65)", 'x.idl:1: unknown type "u65"; did you mean "u64"?'),
    "C type": ("f(a: uint32_t)", 'x.idl:1: unknown type "uint32_t"; did you mean "u32"?'),
    "pointer": ("f(a: u8*)", 'x.idl:1: unknown type "u8*"; pass bulk data in a region'),
    "C comment": ("f() // does it", "a comment starts with #"),
    "semicolon": ("f();", "leave out the ;"),
    "bare result": ("f() -> u64", "results have names and brackets"),
    "arguments": ("f(a: u8, b: u8, c: u8, d: u8, e: u8)", "5 arguments; a call carries at most 4"),
    "results": ("f() -> (a: u8, b: u8, c: u8)", "3 results; a call returns at most 2"),
    "function twice": ("f()\n\nf(a: u8)", 'x.idl:3: "f" is declared twice'),
    "word twice": ("f(a: u8) -> (a: u8)", 'x.idl:1: "f" uses the name "a" twice'),
    "share": ("share()", 'x.idl:1: "share" is taken'),
    "keyword": ("f(int: u8)", 'x.idl:1: "int" is reserved'),
    "our prefix": ("f(janus_answer: u8)", '"janus_answer" is reserved'),
    "code as a name": ("f(a;b: u8)", '"a;b" is no name'),
    "code as a number": ("const A = exit(1)\nf()", 'x.idl:1: "exit(1)" is no decimal or 0x number'),
    "octal": ("const A = 010\nf()", '"010" is no decimal'),
    "huge number": ("const A = 0x8000000000000000\nf()", "that fits 63 bits and a sign"),
    "constant as a function": ("f()\nconst x_f = 2", ':2: the const "x_f" is also the C name of'),
}


def write(folder, text, name="x"):
    (folder / f"{name}.idl").write_bytes(text.encode())
    return folder / f"{name}.idl"


def generate(folder, text):
    interface = read_interface(write(folder, text))
    (folder / "interfaces").mkdir(exist_ok=True)
    (folder / "interfaces/x.h").write_text(stubs.header(interface))
    (folder / "server.c").write_text(stubs.server(interface))


def compile_c(folder, *arguments, compiler=GCC):
    include = [f"-I{each}" for each in (folder, SOURCE_ROOT, SOURCE_ROOT / "lib/include")]
    flags = ["-std=gnu11", "-O2", "-Wall", "-Wextra", "-Werror", *include]
    subprocess.run([compiler, *flags, *arguments], cwd=folder, check=True)


@pytest.mark.parametrize("case", BAD_INTERFACES)
def test_bad_interface(tmp_path, case):
    text, expected = BAD_INTERFACES[case]
    [message] = refusal(write(tmp_path, text), read_interface).splitlines()
    assert expected in message


def test_the_file_name_must_suit_c(tmp_path):
    assert "an interface's name is" in refusal(write(tmp_path, "f()", "a-b"), read_interface)


def test_declarations_and_their_comments(tmp_path):
    text = "\ufeff# All.\r\n\r\nconst A=-0x10\r\n# One.\r\n\tf ( a:u8 , b : bool )->(c: i64) # Two."
    interface = read_interface(write(tmp_path, text))
    arguments = (Word("a", "u8"), Word("b", "bool"))
    assert interface.comment == ("All.",)
    assert interface.constants == (Constant("A", -16, ()),)
    assert interface.functions == (Function("f", arguments, (Word("c", "i64"),), ("One.", "Two.")),)


def test_interfaces_are_found_beside_the_spec_and_may_not_clash(tmp_path):
    spec = entry("server", "./server", 'implements = ["adder", "more"]')
    files = {"interfaces/more.IDL": "f()", "interfaces/adder.idl": ADDER["server/adder.idl"]}
    assert "more" in read_system(write_project(tmp_path, spec, files)).catalog.interfaces

    files |= {"interfaces/adder.idl": "other()", "interfaces/sched_yield.idl": "now()"}
    assert refusal(write_project(tmp_path, spec, files)).splitlines() == [
        'interfaces/sched_yield.idl:1: sched_yield_now is also a function of the interface "sched"',
        'server/adder.idl:1: another interface has the name "adder": interfaces/adder.idl',
    ]


def test_comments_stay_comments(tmp_path):
    comments = [
        "*/ oops",
        "/* oops",
        "oops \\",
        "*\\",
        "/ oops ??/",
        "**// oops",
        "/*/ oops",
        "\u202e",
    ]
    generate(tmp_path, "".join(f"# {text}\n" for text in comments) + "f()")
    assert "oops" in (tmp_path / "interfaces/x.h").read_text()
    compile_c(tmp_path, "-ffreestanding", "-E", "server.c", "-o", "server.i")
    assert "oops" not in (tmp_path / "server.i").read_text()


# The real call.h, except that a call goes straight to the export and its words can be seen.
LOOPBACK = """
#pragma once
#include <janus.h>
typedef uint64_t word;
struct janus_answer { long status; uint64_t first, second; };
struct janus_import { struct janus_answer (*export)(word, word, word, word); };
#define JANUS_EXPORT(name) struct janus_answer janus_export_##name(word a, word b, word c, word d)
#define JANUS_REPLY(status, first, second) return (struct janus_answer){status, first, second}
#define JANUS_LIST_EXPORT(name, signature)
#define JANUS_IMPORT(name, signature) \\
    JANUS_EXPORT(name); static struct janus_import janus_import_##name = {janus_export_##name}
struct janus_answer janus_call(struct janus_import *, uint64_t, uint64_t, uint64_t, uint64_t);
long janus_share(const struct janus_import *, size_t, struct janus_region *);
"""
BOTH_SIDES = """
#include <assert.h>
#include "server.c"
static uint64_t sent[4], noise;
static struct janus_answer answer;
struct janus_answer janus_call(struct janus_import *to, word a, word b, word c, word d)
{
    sent[0] = a, sent[1] = b, sent[2] = c, sent[3] = d;
    return answer = to->export(a ^ noise, b ^ noise, c ^ noise, d);
}
long serve_x_mix(int8_t a, uint16_t b, int32_t c, bool d, int64_t *sum, int8_t *low)
{
    *sum = (int64_t)a + b + c, *low = a;
    return d ? 7 : -1;
}
long serve_x_lazy(uint64_t a, uint32_t *unset) { return *unset + (a != 5); }
int main(void)
{
    int64_t sum = 0;
    int8_t low = 0;
    uint32_t unset = 1;
    assert(x_lazy(5, &unset) == 0 && unset == 0 && answer.second == 0);
    assert(sent[0] == 5 && !sent[1] && !sent[2] && !sent[3]);
    noise = 0xabcdULL << 32;
    assert(x_mix(-3, 65535, -70000, true, &sum, &low) == 7 && sum == -4468 && low == -3);
    assert(x_mix(1, 1, 1, false, &sum, &low) == -1 && sum == -4468 && low == -3);
    assert(X_LOW == -1 && X_HIGH == INT64_MAX);
}
"""


def test_stubs_narrow_arguments_and_store_results_only_on_success(tmp_path):
    generate(
        tmp_path,
        "const X_LOW = -1\nconst X_HIGH = 0x7fffffffffffffff\nlazy(a: u64) -> (unset: u32)\n"
        "mix(a: i8, b: u16, c: i32, d: bool) -> (sum: i64, low: i8)\n",
    )
    (tmp_path / "janus").mkdir()
    (tmp_path / "janus/call.h").write_text(LOOPBACK)
    (tmp_path / "main.c").write_text(BOTH_SIDES)
    compile_c(tmp_path, "-Wno-unused-parameter", "main.c", "-o", "main", compiler="gcc")
    assert subprocess.run([tmp_path / "main"]).returncode == 0


NAMES = st.sampled_from(["a", "b", "second", "status", "result0", "size", "x_f", "int", "share"])
WORDS = st.lists(st.tuples(NAMES, st.sampled_from(["u8", "i64", "bool"])), max_size=3).map(
    lambda words: ", ".join(f"{name}: {kind}" for name, kind in words)
)
LINES = st.one_of(
    st.builds("{}({}) -> ({})".format, NAMES | st.just("f"), WORDS, WORDS),
    st.builds("const {} = {}".format, NAMES, st.integers(-(2**63), 2**63)),
    st.text("#*/\\?é \t\f", max_size=6).map("#{}".format),
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(LINES, min_size=1, max_size=3))
def test_whatever_is_accepted_compiles(tmp_path, lines):
    with contextlib.suppress(JanusError):
        generate(tmp_path, "\n".join([*lines, "last()"]))
        compile_c(tmp_path, "-ffreestanding", "-fsyntax-only", "server.c")
