"""What a build shows while it runs."""

import sys

from composer.build.progress import STATUS, Progress

LINES = [f"{STATUS}[1/3] compile a.c", f"{STATUS}[2/3] compile b.c", "b.c:1: warning"]


def shown(capsys):
    progress = Progress({})
    for line in LINES:
        progress.take(line)
    return capsys.readouterr().err


def test_a_terminal_gets_one_line_that_makes_way_for_diagnostics(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "15")
    assert shown(capsys) == "\r[1/3] compile \x1b[K\r[2/3] compile \x1b[K\r\x1b[Kb.c:1: warning\n"


def test_a_log_gets_sparse_plain_lines(capsys, monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: 0)
    assert shown(capsys) == "[1/3] compile a.c\nb.c:1: warning\n"
