"""Includes point one way."""

import pytest

from lint.includes import check_includes
from tests.support import ROOT


def findings(root, files):
    """Each file includes the one that it is given, if any."""
    for name, target in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f'#include "{target}"\n' if target else "")
    return check_includes(root)


def test_janus_has_no_wrong_one():
    assert check_includes(ROOT) == []


@pytest.mark.parametrize(
    ("low", "high", "why"),
    [
        ("lib/libc/a.h", "components/hello/a.h", "may include only lib/"),
        ("kernel/abi/a.h", "kernel/a.h", "may include only kernel/abi/"),
        ("gates/a.h", "kernel/a.h", "may include only gates/"),
        ("lib/firmware/a.h", "kernel/a.h", "may include only lib/"),
        ("components/sched/core/a.h", "components/l4ipc/a.h", "may include only components/sched/"),
        ("constructor/state/a.h", "constructor/memory/a.h", "constructor/state lies below"),
        ("constructor/memory/a.h", "constructor/platform/x/a.h", "constructor/memory lies below"),
        ("constructor/platform/x/a.h", "constructor/build/a.h", "constructor/platform lies below"),
        ("constructor/build/a.h", "constructor/a.h", "constructor/build lies below"),
        ("components/sched/waits/a.h", "components/sched/core/a.h", "sched/waits lies below"),
    ],
)
def test_only_the_higher_may_include_the_lower(tmp_path, low, high, why):
    assert findings(tmp_path, {low: "", high: low}) == []
    [finding] = findings(tmp_path, {low: high, high: ""})
    assert finding.startswith(f"{low}: error: includes {high}, but ")
    assert why in finding


def test_a_relative_path_is_no_way_around(tmp_path):
    files = {"components/hello/a.c": "../other/a.h", "components/other/a.h": ""}
    [finding] = findings(tmp_path, files)
    assert "includes components/other/a.h" in finding


def test_a_new_folder_needs_a_rank(tmp_path):
    [finding] = findings(tmp_path, {"constructor/new/a.c": ""})
    assert finding.startswith("constructor/new: error: give this folder a rank")


def test_a_circle_among_the_schedulers_files_is_found(tmp_path):
    files = {"a.c": "b.h", "b.c": "c.h", "c.c": "c.h", "a.h": "", "b.h": "", "c.h": ""}
    folder = "components/sched/core"
    assert findings(tmp_path, {f"{folder}/{name}": text for name, text in files.items()}) == []
    [finding] = findings(tmp_path, {f"{folder}/c.c": "a.h"})
    assert finding.endswith("circle: core/a -> core/b -> core/c -> core/a")
