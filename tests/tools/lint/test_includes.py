"""Includes point one way."""

import re

from tests.support import ROOT

FOLDERS = ("gates", "kernel", "lib", "constructor", "components", "examples")
# What a folder may include besides its own files. The longest match counts.
MAY_INCLUDE = {
    "gates/": (),
    "kernel/": ("gates/",),
    "kernel/abi/": ("gates/convention.h",),
    **dict.fromkeys(("lib/", "constructor/"), ("gates/convention.h", "kernel/abi/", "lib/")),
    "components/": ("gates/convention.h", "kernel/abi/", "lib/"),
    "components/l4ipc/": ("components/sched/",),  # it is linked into the scheduler
    "examples/": (),
}


def strays(name, text):
    home = max(filter(name.startswith, MAY_INCLUDE), key=len)
    own = "/".join(name.split("/")[:2]) + "/" if home == "components/" else home
    for target in re.findall(r'(?m)^[#%]include ["<](.*)[">]', text):
        beside = (ROOT / name).parent / target
        target = str(beside.resolve().relative_to(ROOT)) if beside.exists() else target
        is_ours = target.split("/")[0] in (*FOLDERS, "bench", "tests")
        if is_ours and not target.startswith((own, *MAY_INCLUDE[home])):
            yield f"{name} includes {target}"


def test_no_include_points_the_wrong_way():
    paths = [path for folder in FOLDERS for path in (ROOT / folder).rglob("*.*")]
    sources = [path for path in paths if path.suffix in (".c", ".h", ".asm", ".inc")]
    assert len(sources) > 100
    found = [s for path in sources for s in strays(str(path.relative_to(ROOT)), path.read_text())]
    assert found == []


def test_a_wrong_one_would_be_found():
    assert list(strays("components/hello/hello.c", '#include "../sched/core.h"'))
    assert list(strays("lib/libc/start.c", '#include "kernel/core.h"'))
