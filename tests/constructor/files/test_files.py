"""A component sees only its own archives, and can neither change nor run them."""

import re
from pathlib import Path

from composer.build.program import read_program
from composer.image.loadable import link_for_template
from tests.components.sched.realtime.consoles import passed
from tests.support import build, run_system, variant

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


def test_a_template_has_files_which_take_none_of_its_memory(tmp_path):
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/hosts").write_text("192.0.2.1 mine\n")
    (tmp_path / "job.elf").touch()
    spec = variant(HERE / "jobs.toml", tmp_path, {"./job/job.c": "job.elf", "./public": "etc"})
    link_for_template(spec, "job", HERE / "job", tmp_path / "job.elf")
    lines = []
    for padding in (0, 8 << 20):
        (tmp_path / "etc/padding").write_bytes(bytes(padding))
        result = run_system(spec)
        assert result.status == 0
        lines += re.findall(r"\[job\] (.*)", result.console)
    assert lines == [lines[0]] * 4
    assert lines[0].startswith("192.0.2.1 mine; nameserver 240.1.0.53; ")


def test_a_program_that_opens_no_file_gets_none():
    hello = build("composer-specs/hello.toml").programs["hello"]
    assert not {"system_mounts", "system_alias"} & read_program(hello).imports.keys()
