"""Our build of musl's mathematics against Debian's: results and exception flags.

Both run on the host, since an emulator's x87 unit does not give a real one's last bits.
"""

import re
import subprocess

from composer.host.sources import unpacked_source
from composer.host.toolchain import GCC, OBJCOPY
from composer.paths import cache_dir
from tests.support import build
from tests.system.floats.linux import needs_x86, output_on_linux

PROTOTYPE = re.compile(r"^((?:long|int|float|double|void)[\w ]*?) +(\w+) *\((.*)\);$", re.MULTILINE)


def functions():
    """Each with its result's type and its parameters' types."""
    include = unpacked_source("musl") / "include"
    text = (include / "math.h").read_text() + (include / "complex.h").read_text()
    return {
        name: (result, [each.strip() for each in parameters.split(",")])
        for result, name, parameters in PROTOTYPE.findall(text)
    }


def declare(kind, name):
    if kind == "const char *":
        return f'{kind}{name} = "";'
    if kind.endswith("*"):
        return f"{kind[:-1]} {name}[1] = {{0}};"
    if kind in ("int", "long"):
        return f"{kind} {name} = (int)below(80) - 40;"
    sample = f"any_{kind.removesuffix(' complex').replace(' ', '_')}()"
    if kind.endswith("complex"):
        return f"{kind} {name}; __real__ {name} = {sample}; __imag__ {name} = {sample};"
    return f"volatile {kind} {name} = {sample};"


def trial(name, result, parameters):
    names = [f"argument{index}" for index in range(len(parameters))]
    call = f"{name}({', '.join(names)})"
    is_output = [kind.endswith("*") and "char" not in kind for kind in parameters]
    outputs = [f"*{each}" for each, wanted in zip(names, is_output, strict=True) if wanted]
    return f"""
    for (int turn = 0; turn < ROUNDS; turn++) {{
        {" ".join(map(declare, parameters, names))}
        begin_round(turn);
        {f"int result = ({call}, 0)" if result == "void" else f"volatile {result} result = {call}"};
        end_round();
        {" ".join(f"absorb_number({each});" for each in ["result", *outputs])}
    }}
    report("{name}");"""


def our_object(folder, names):
    """Those functions from our libc, with all else that they need made private."""
    build("tests/system/floats/floats.toml")
    archives = [cache_dir() / f"libraries/{name}.a" for name in ("libc", "libc-wide")]
    linked = folder / "ours.o"
    wanted = [f"-Wl,-u,{name}" for name in names]
    group = ["-Wl,--start-group", *archives, "-Wl,--end-group"]
    subprocess.run([GCC, "-r", "-nostdlib", *wanted, *group, "-o", linked], check=True)
    changes = [f"--keep-global-symbol={name}" for name in names]
    subprocess.run([OBJCOPY, *changes, linked], check=True)
    return linked


@needs_x86
def test_every_function_agrees_with_musl_on_linux(tmp_path):
    known = functions()
    assert {"fmaf", "expl", "cpowl", "sincos", "nexttoward", "remquol"} <= known.keys()
    trials = "".join(trial(name, *signature) for name, signature in known.items())
    source = tmp_path / "maths.c"
    source.write_text(f'#include "tests/system/floats/maths.h"\nint main(void) {{{trials}\n}}\n')
    flags = ["-D_GNU_SOURCE", "-fno-builtin"]
    environment = ["feclearexcept", "feraiseexcept", "fetestexcept", "fesetround"]
    linux = output_on_linux(tmp_path, source, *flags)
    ours = output_on_linux(tmp_path, source, *flags, our_object(tmp_path, [*known, *environment]))
    assert len(linux) == len(ours) == len(known)
    assert [line.split()[0] for line in ours if line not in linux] == []
