"""An ordinary archive links as it is. One with a 64-bit `long double` works, or is refused."""

import subprocess

import pytest

from composer.host.toolchain import AR, GCC, OBJCOPY
from composer.image.assemble import build_programs
from tests.composer.projects import entry, refusal, write_project
from tests.support import ROOT, run_system

OLD_FLAGS = ["-fPIE", "-mno-red-zone", "-mlong-double-64"]
HEADERS = "".join(
    f"#include <{name}.h>\n" for name in ("math", "stdarg", "stdio", "string", "wchar")
)
# Each has the archive's source, the program's declarations, and a condition that must hold.
EXCHANGES = {
    "half": (
        "long double half(long double x) { return x / 2; }",
        "long double half(long double);",
        "half(3) == 1.5",
    ),
    "total": (
        "struct pair { char c; long double x; }; double total(struct pair *p) { return p->x + 1; }",
        "typedef struct pair { char c; long double x; } pair; double total(pair *);",
        "total(&(pair){0, 2}) == 3",
    ),
    "level": (
        "long double level = 2.5; void raise_level(void) { level *= 2; }",
        "extern long double level; void raise_level(void);",
        "(raise_level(), level == 5)",
    ),
    "hook": (
        "long double hook(void); double twice(void) { return hook() * 2; }",
        "long double hook(void) { return 2; } double twice(void);",
        "twice() == 4",
    ),
    "cbrtl": ("double root(double x) { return cbrtl(x); }", "double root(double);", "root(8) == 2"),
    "a format with %L": (
        'void show(char *text, double x) { sprintf(text, "%.1Lf", (long double)x); }',
        "void show(char *, double); char text[9];",
        '(show(text, 1.5), !strcmp(text, "1.5"))',
    ),
    "first": (
        "double first(int n, ...) { va_list v; va_start(v, n); return va_arg(v, long double)*n; }",
        "double first(int, ...); volatile long double two = 2;",
        "first(2, two + 1) == 6",
    ),
    "square": (
        "void square(void *x) { *(long double *)x *= *(long double *)x; }",
        "void square(void *); long double side = 3;",
        "(square(&side), side == 9)",
    ),
    "second": (
        "void second(void *to, void *from) { memcpy(to, (long double *)from + 1, sizeof 1.L); }",
        "void second(void *, void *); long double row[] = {1, 2};",
        "(second(row, row), row[0] == 2)",
    ),
    "visit": (
        "void visit(void *); void offer(void) { long double x = 5; visit(&x); }",
        "void offer(void); int seen; void visit(void *x) { seen = *(long double *)x; }",
        "(offer(), seen == 5)",
    ),
    "unbox": (
        "struct box { void *in; }; double unbox(struct box *b) { return *(long double*)b->in*2; }",
        "struct box { void *in; }; double unbox(struct box *);",
        "unbox(&(struct box){&(long double){7}}) == 14",
    ),
    "peek": (
        "struct cell { long double x; }; double peek(struct cell *c) { return c->x + 1; }",
        "struct cell; double peek(struct cell *); struct cell *make_cell(void);",
        "peek(make_cell()) == 5",
    ),
    "inner": (
        "long double inner(long double x) { return x + 1; }",
        "int from_within(void) { long double inner(long double); return inner(1); }",
        "from_within() == 2",
    ),
    "by_hand": (
        'long double by_hand(long double x) { __asm__("fsqrt" : "+t"(x)); return x; }',
        "long double by_hand(long double);",
        "by_hand(4) == 2",
    ),
}
# It has long double within, and the program has its own, but only doubles pass between them.
APART = (
    "double third(double x) { long double y = x; return y / 3; }",
    "double third(double); volatile long double one = 1;",
    "third(6) == 2 && one + 0x1p-63L > 1",
)
CELL = "struct cell { long double x; } one_cell = {4}; void *make_cell() { return &one_cell; }"
PLAIN_COPY = (
    "void copy(void *to, void *from) { memcpy(to, from, 8); }",
    "void copy(void *, void *); long one_word;",
    "(copy(&one_word, &(long){1}), one_word)",
)


def project(folder, cases, *flags, settings='libraries = ["../libvendor.a"]'):
    declarations = "\n".join(case[1] for case in cases)
    main = (
        f"{HEADERS}{declarations}\nint main() {{ return !({' && '.join(c[2] for c in cases)}); }}"
    )
    files = {"app/main.c": main, "app/component.toml": settings}
    if "make_cell" in declarations:
        files["app/cell.c"] = CELL
    spec = write_project(folder, entry("app"), files)
    for index, case in enumerate(cases):
        add_member(folder, f"a_member_with_a_long_name_{index}.o", case[0], *flags)
    return spec


def add_member(folder, name, source, *flags, archive="libvendor.a"):
    command = [GCC, "-O2", *flags, "-xc", "-c", "-", "-o", name]
    subprocess.run(command, input=HEADERS + source, text=True, cwd=folder, check=True)
    subprocess.run([AR, "rc", archive, name], cwd=folder, check=True)


@pytest.mark.parametrize("flags", [[], ["-O0", "-g", "-fPIC", "-fstack-protector-all"]])
def test_an_ordinary_archive_works(tmp_path, flags):
    assert run_system(project(tmp_path, [*EXCHANGES.values(), APART], *flags)).status == 0


@pytest.mark.parametrize("flags", [OLD_FLAGS, []])
def test_an_archive_that_exchanges_only_doubles_works(tmp_path, flags):
    assert run_system(project(tmp_path, [APART], *flags)).status == 0


def test_each_exchange_with_a_narrow_archive_is_refused_by_name(tmp_path):
    spec = project(tmp_path, EXCHANGES.values(), *OLD_FLAGS)
    for _ in range(2):
        heading, *lines, advice = refusal(spec, build_programs).splitlines()
        assert heading == 'the component "app" is refused:'
        assert "without -mlong-double-64" in advice
        for index, (line, place) in enumerate(zip(lines, EXCHANGES, strict=True)):
            assert line.startswith(f"libvendor.a(a_member_with_a_long_name_{index}.o) ")
            assert f" through {place}, " in line


@pytest.mark.parametrize(
    ("other", "vendor"),
    [
        (
            "long double other(long double x) { return x / 2; }",
            "long double other(long double); double half(double x) { return other(x); }",
        ),
        (
            "long double other[] = {1.5};",
            "extern long double other[]; double half(double x) { return other[0]; }",
        ),
    ],
    ids=["code", "data"],
)
def test_what_two_archives_exchange_is_seen(tmp_path, other, vendor):
    settings = 'libraries = ["../libvendor.a", "../libother.a"]'
    case = (vendor, "double half(double);", "half(3) == 1.5")
    spec = project(tmp_path, [case], *OLD_FLAGS, settings=settings)
    add_member(tmp_path, "other.o", other, archive="libother.a")
    assert "_0.o) may exchange a long double through other" in refusal(spec, build_programs)
    project(tmp_path, [case], settings=settings)
    assert run_system(spec).status == 0


@pytest.mark.parametrize("flags", [OLD_FLAGS, []])
def test_untyped_pointers_pass_in_a_program_without_long_doubles(tmp_path, flags):
    case = (
        "double scale(void *x, double (*f)(void *)) { return *(double *)x * f(x); }",
        "double scale(void *, double (*)(void *)); double two(void *x) { return 2; }",
        'scale(&(double){3}, two) == 6 && printf("%f", scale(&(double){3}, two))',
    )
    assert run_system(project(tmp_path, [case], *flags)).status == 0


@pytest.mark.parametrize(
    "body",
    [
        'swprintf((wchar_t *)text, 9, L"%.1Lf", (long double)x);',
        'char f[] = "%.1Lf"; f[2] += *text; sprintf(text, f, (long double)x);',
    ],
    ids=["wide", "on the stack"],
)
def test_other_kinds_of_format_are_seen(tmp_path, body):
    case = (f"int show(char *text, double x) {{ {body} return 1; }}", "int show(char *, double);")
    spec = project(tmp_path, [(*case, "show((char[99]){0}, 1.5)")], *OLD_FLAGS)
    assert "through a format with %L" in refusal(spec, build_programs)


def test_text_and_data_are_no_formats(tmp_path):
    source = r'int left(int i) { return puts("5% Left") + "\1\2%Lf\3"[i]; }'
    assert run_system(project(tmp_path, [(source, "int left(int);", "left(1)")])).status == 0


def test_a_thin_archive_is_read(tmp_path):
    spec = project(
        tmp_path, [EXCHANGES["half"]], *OLD_FLAGS, settings='ldflags = ["-L..", "-lthin"]'
    )
    subprocess.run([AR, "rcT", "libthin.a", *tmp_path.glob("*.o")], cwd=tmp_path, check=True)
    assert "_0.o exchanges a long double through half" in refusal(spec, build_programs)


@pytest.mark.parametrize("flags", [[], [*OLD_FLAGS, "-g", "-gz"]])
def test_thread_local_variables_are_no_obstacle(tmp_path, flags):
    case = ("_Thread_local int n; int count(void *p) { return ++n; }", "int count(void *);")
    own = ("", "_Thread_local int m;", "++m")
    assert run_system(project(tmp_path, [(*case, "count(0)"), own], *flags)).status == 0


def test_text_passes_in_a_program_with_long_doubles(tmp_path):
    case = ('int greet(const char *name) { return printf("%s!", name); }', "int greet(char *);")
    assert run_system(project(tmp_path, [(*case, 'greet("you") == 4'), APART])).status == 0


def test_one_unoptimised_member_shows_that_an_archive_is_ordinary(tmp_path):
    spec = project(tmp_path, [PLAIN_COPY, ("", "volatile long double one = 1;", "one / 3 > 0")])
    assert "may exchange a long double through copy" in refusal(spec, build_programs)
    add_member(tmp_path, "more.o", "int same(int x) { return x; }", "-O0")
    assert run_system(spec).status == 0


def test_long_doubles_in_one_archive_cast_no_doubt_on_another_that_only_copies(tmp_path):
    case = (PLAIN_COPY[0], f"{PLAIN_COPY[1]} double third(double);", f"{PLAIN_COPY[2]} && third(6)")
    spec = project(tmp_path, [case], settings='libraries = ["../libvendor.a", "../libother.a"]')
    add_member(tmp_path, "other.o", APART[0], archive="libother.a")
    assert run_system(spec).status == 0


def test_an_ordinary_archive_may_be_stripped(tmp_path):
    spec = project(tmp_path, EXCHANGES.values())
    subprocess.run([OBJCOPY, "--remove-section=.comment", "libvendor.a"], cwd=tmp_path, check=True)
    assert run_system(spec).status == 0


@pytest.mark.parametrize("flag", ["-g", "-flto"])
def test_a_recorded_flag_is_believed(tmp_path, flag):
    spec = project(tmp_path, [EXCHANGES["half"]], *OLD_FLAGS, flag)
    assert "_0.o) was compiled with -mlong-double-64" in refusal(spec, build_programs)


def test_a_link_without_debugging_information_hides_nothing(tmp_path):
    settings = 'libraries = ["../libvendor.a"]\nldflags = ["-Wl,--strip-debug"]'
    spec = project(tmp_path, [EXCHANGES["half"]], *OLD_FLAGS, settings=settings)
    assert "_0.o) may exchange a long double through half" in refusal(spec, build_programs)


def test_a_member_left_from_an_earlier_build_is_refused(tmp_path):
    settings = 'cflags = ["-g0"]\nldflags = ["-L..", "-lvendor"]'
    spec = project(tmp_path, [EXCHANGES["half"]], *OLD_FLAGS, settings=settings)
    add_member(tmp_path, "new.o", EXCHANGES["square"][0])
    assert "_0.o) exchanges a long double through half" in refusal(spec, build_programs)


def test_an_archive_with_a_red_zone_can_call_a_server(tmp_path):
    """Its compiler takes the function for a leaf, since the call is in inline assembly."""
    case = (
        """#include <janus/call.h>
        long keep(const struct janus_import *import) {
            volatile long kept[4] = {1, 2, 3, 4};
            return janus_call(import, 0, 0, 0, 0).status + kept[0] + kept[1] + kept[2] + kept[3];
        }""",
        "#include <interfaces/sched.h>\nlong keep(const struct janus_import *);",
        "keep(&janus_import_sched_yield_now) == 10",
    )
    assert run_system(project(tmp_path, [case], f"-I{ROOT}", f"-I{ROOT}/lib/include")).status == 0


FORTIFIED = """
#include <stdlib.h>
static char text[8];
static int print(const char *format, ...)
{
    va_list v;
    va_start(v, format);
    return vsprintf(text, format, v);
}
/* Each way writes the word and its end. */
int fill(int way, const char *word)
{
    size_t bytes = strlen(word) + 1;
    text[0] = 0;
    switch (way) {
    case 0: memcpy(text, word, bytes); break;
    case 1: memmove(text, word, bytes); break;
    case 2: memset(text, 'x', bytes); text[7] = 0; break;
    case 3: strcpy(text, word); break;
    case 4: if (stpcpy(text, word) != text + 7) return 0; break;
    case 5: strncpy(text, word, bytes); break;
    case 6: sprintf(text, "%.3s", word); strcat(text, word + 3); break;
    case 7: sprintf(text, "%.3s", word); strncat(text, word, bytes - 4); break;
    case 8: sprintf(text, "%.99s", word); break;
    case 9: snprintf(text, bytes, "%.99s", word); break;
    case 10: print(word); break;
    }
    return !strcmp(text, "xxxxxxx");
}
"""


def test_a_fortified_archive_works_and_is_stopped_before_an_overflow(tmp_path):
    ways = 11
    main = f"""#include <stdio.h>
        #include <stdlib.h>
        int fill(int, const char *);
        int main(void) {{
            for (int way = 0; way < {ways}; way++)
                if (!fill(way, "xxxxxxx"))
                    return 1;
            puts("all fit");
            fill(atoi(getenv("way")), "xxxxxxxx");
        }}"""
    files = {"app/main.c": main, "app/component.toml": 'libraries = ["../libvendor.a"]'}
    entries = (entry(f"app{way}", "./app", f'params = {{way = "{way}"}}') for way in range(ways))
    spec = write_project(tmp_path, "".join(entries), files)
    add_member(tmp_path, "fill.o", FORTIFIED, "-D_FORTIFY_SOURCE=2")
    console = run_system(spec).console
    assert console.count("all fit") == console.count("a buffer would overflow") == ways
