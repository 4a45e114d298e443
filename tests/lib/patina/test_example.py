"""The manual's example, as it is printed."""

import re

from tests.support import ROOT, run_system


def test_example_runs(tmp_path):
    manual = (ROOT / "docs/guides/patina.md").read_text()
    blocks = re.findall(r"^```(?:c|toml)\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)
    for name, text in zip(["sensor/main.c", "logger/main.c", "example.toml"], blocks, strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    result = run_system(tmp_path / "example.toml", icount=True)
    assert result.status == 0
    assert re.findall(r"\[logger\] (.*)", result.console) == [f"reading {i}" for i in range(3)]
