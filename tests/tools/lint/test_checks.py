"""Lint and the host sanitizers can fail."""

import pytest

from lint import c_files as lint_c
from tests.support import run_host_c

CLEAN = "int main(void) { return 0; }"


@pytest.fixture
def lint(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(lint_c, "_TESTS", tmp_path / "tests")

    def check(name, source):
        file = tmp_path / name
        file.parent.mkdir()
        file.write_text(source + "\n")
        return lint_c.check_c_files([file], []), capsys.readouterr().out

    return check


def test_lint_passes_clean_code(lint):
    assert lint("tests/a.c", CLEAN) == (True, "")


@pytest.mark.parametrize(
    ("name", "source", "finding"),
    [
        ("tests/a.c", "int f(int unused) { return 0; }", "-Werror=unused-parameter"),
        ("tests/a.c", "int f(int a) { a = a; return a; }", "clang-diagnostic-self-assign"),
        ("tests/a.c", "#define TWICE(x) x * 2\nint a = TWICE(1);", "bugprone-macro-parentheses"),
        ("stray/a.c", CLEAN, "no spec builds this file"),
    ],
)
def test_lint_fails(lint, name, source, finding):
    passed, output = lint(name, source)
    assert not passed
    assert finding in output


@pytest.mark.parametrize(
    ("body", "report"),
    [
        ("char *volatile p = malloc(1); free(p); return *p;", "heap-use-after-free"),
        ("volatile int a = 0x7fffffff; a += 1; return 0;", "signed integer overflow"),
    ],
)
def test_sanitizers_fail_a_host_test(tmp_path, body, report):
    (tmp_path / "a.c").write_text(f"#include <stdlib.h>\nint main(void) {{ {body} }}\n")
    with pytest.raises(pytest.fail.Exception, match=report):
        run_host_c([tmp_path / "a.c"])
