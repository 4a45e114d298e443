"""Boots the director's stage, and cuts its console into cases."""

import re
from dataclasses import replace

from tests.constructor.specs import FOLDER, entry, read_spec, write_spec
from tests.support import build, run_system

CASES = [
    case
    for source in sorted((FOLDER / "director").glob("*.c"))
    for case in re.findall(r"RUN\((\w+)\);", source.read_text())
]
_GIANT_MIB = 1024


def stage_with(**params):
    spec = read_spec("stage.toml")
    entry(spec, "director")["params"].update(params)
    return spec


def play(spec, folder, icount=True, **options):
    """The console of each case that came to its end."""
    path = write_spec(spec, folder) if spec else FOLDER / "stage.toml"
    built = build(path)
    without_giant = replace(built, memory_mib=built.memory_mib - _GIANT_MIB)
    console = run_system(path, built=without_giant, icount=icount, **options).console
    return dict(re.findall(r"(?ms)^\[director\] begin (\w+)\n(.*?)^\[director\] end \1$", console))


def failures(played, cases=CASES):
    """Each of those cases that failed, with its reason."""
    reasons = {case: re.findall(r"FAILED.*", played.get(case, "FAILED to end")) for case in cases}
    return {case: found for case, found in reasons.items() if found}
