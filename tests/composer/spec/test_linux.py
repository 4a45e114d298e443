"""What the entry of a Linux instance means, and what is refused in it."""

import struct

from composer.plan.system import read_system

USUAL = {"img": '"linux"', "files": '{"/bin/it" = "my program"}', "command": '["it"]'}
# An ELF header of an x86-64 program, with no segments.
STATIC = struct.pack("<4sB11xHH34xH8x", b"\x7fELF", 2, 2, 62, 56)


def read(folder, more="", **keys):
    (folder / "my program").write_bytes(STATIC)
    lines = [f"{key} = {value}" for key, value in (USUAL | keys).items() if value]
    spec = folder / "system.toml"
    spec.write_text("\n".join(["[[components]]", 'name = "app"', *lines, more]), "utf-8")
    return read_system(spec)


def test_replicas_have_spaces_of_their_own(tmp_path):
    system = read(tmp_path, count="2")
    assert list(system.components) == ["constructor", "sched", "app-0", "app-1"]
    spaces = system.placement.space_of
    assert len({spaces[name] for name in ("sched", "app-0", "app-1")}) == 3
