"""A component sees only its own archives, and can neither change nor run them."""

import re
from pathlib import Path

from tests.components.sched.realtime.consoles import passed
from tests.support import run_system, variant

HERE = Path(__file__).parent
CASES = re.findall(r"RUN\((\w+)\)", (HERE / "snoop/snoop.c").read_text())


def check_snoops(spec, mpk):
    console = run_system(spec, mpk=mpk, cpu="max").console
    assert passed(console) == CASES
    assert "it has read the secret" not in console
    why = "denied by its protection key" if mpk else "not mapped"
    assert re.search(rf"read: fault: read of 0x\w+.*: {why}", console)
    assert re.search(r"write: fault: write to 0x\w+: denied by the page table", console)
    assert re.search(r"run: fault: jump to 0x\w+: denied by the page table", console)


def test_files_are_private_and_read_only(mpk):
    check_snoops(HERE / "snoops.toml", mpk)


def files_are_private_and_read_only(folder):
    """For the constructor's mutants."""
    for name in ("public", "secret"):
        (folder / name).symlink_to(HERE / name)
    check_snoops(variant(HERE / "snoops.toml", folder, {}), True)
