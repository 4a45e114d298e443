"""What the entry of a Linux instance means, and what is refused in it."""

import os
import struct

import pytest

from composer.errors import JanusError
from composer.plan.system import read_system
from composer.spec.linux import MAX_PROGRAM_BYTES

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
    assert system.components["app-1"].linux.file == tmp_path / "my program"


@pytest.mark.parametrize(
    ("path", "command", "params"),
    [
        ("/usr/local/bin/it", "it", ""),
        ("/opt/é x/it", "it", '{PATH = "/bin:/opt/é x"}'),
        ("/it", "./it", ""),
        ("/a/it", "//a/./it", ""),
    ],
)
def test_the_program_is_found(tmp_path, path, command, params):
    files = f'{{"{path}" = "my program"}}'
    system = read(tmp_path, files=files, command=f'["{command}", "a\\nb"]', params=params)
    program = system.components["app"].linux
    assert (program.path, program.command) == (path, (command, "a\nb"))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"files": ""}, '"files" is missing'),
        ({"command": ""}, '"command" is missing'),
        ({"command": '"it"'}, '"command" must be a list'),
        ({"command": "[]"}, '"command" must start with a program'),
        ({"command": '["it", 1]'}, 'each of "command" must be a string'),
        ({"command": '["it", "\\u0000"]'}, "holds a NUL"),
        ({"command": f'["it", "{"x" * (128 << 10)}"]'}, "larger than the limit of 128K"),
        ({"command": '["other"]'}, ':5: "files" puts no program "other" on the PATH'),
        ({"files": '{"bin/it" = "my program"}'}, "must be a whole path"),
        ({"files": '{"/bin/it" = 1}'}, 'each of "files" must be a string'),
        ({"files": '{"/bin/it" = "my progam"}'}, ":4: cannot read .* No such file.*my program"),
        ({"files": '{"/bin/it" = "."}'}, "is a folder"),
        ({"files": '{"/bin/it" = "pipe"}'}, "is not a regular file"),
        ({"files": '{"/bin/it" = "system.toml"}'}, ':4: cannot run "/bin/it": it is no ELF file'),
        ({"files": '{"/bin/it" = "huge"}'}, "larger than the limit of 512M"),
        ({"files": '{"/bin/it" = "my program", "/bin//it" = "my program"}'}, '"/bin/it" twice'),
        ({"files": '{"/bin/it" = "my program", "/etc/x" = "my program"}'}, 'not "/etc/x"'),
        ({"packages": '["nginx"]'}, ':6: .*"packages": installing packages is not built yet'),
        ({"ports": "[80]"}, "it has no sockets yet"),
        ({"deps": '["x"]'}, "it can reach no other component yet"),
        ({"img": '"hello"', "files": ""}, 'hello is shipped, and takes no "command"'),
        (
            {
                "more": '[[components]]\nname = "b"\nimg = "hello"\n'
                '[[address_spaces]]\nname = "all"\ncomponents = ["app", "b"]'
            },
            'as a Linux instance, "app" needs an address space for itself alone',
        ),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_one_error_says_what_is_wrong(tmp_path, keys, message):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "huge").touch()
    os.truncate(tmp_path / "huge", MAX_PROGRAM_BYTES + 1)
    with pytest.raises(JanusError, match=message) as error:
        read(tmp_path, **keys)
    assert len(str(error.value).splitlines()) == 1
