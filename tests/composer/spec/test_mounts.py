"""What the key "files" means for a native component, and what is refused in it."""

import os
import socket
from pathlib import Path

import pytest

from composer.debug.update.fingerprint import fingerprint, first_change
from composer.errors import JanusError
from composer.plan.system import read_system
from composer.spec import tree
from composer.spec.mounts import has_room_for

NOBODY = 65534


def read(folder, files, more=""):
    spec = folder / "system.toml"
    head = '[[components]]\nname = "app"\nimg = "hello"\n[components.files]\n"/first" = "site/a"\n'
    spec.write_text(f"{head}{files}\n{more}", "utf-8")
    return read_system(spec)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("site/sub", "odd", "net"):
        os.makedirs(name)
    (tmp_path / "site/a").write_text("a")
    os.symlink("sub", "site/link")
    os.symlink("loop", "loop")
    os.mkfifo("odd/pipe")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("net/socket")
    for name, size in {"huge": tree.MAX_TREE_BYTES + 1, "half": tree.MAX_TREE_BYTES}.items():
        (tmp_path / name).touch()
        os.truncate(name, size)
    return tmp_path


def test_paths_are_normal_and_a_source_is_listed_once(folder):
    template = '[[templates]]\nname = "job"\nfiles = {"/" = "site/../site/"}\n'
    creator = '[[components]]\nname = "boss"\nimg = "hello"\ncreates = ["job"]\n'
    mounts = read(folder, '"//srv/./é x/" = "./site"', creator + template).mounts
    assert [each.path for each in mounts["app"]] == ["/first", "/srv/é x"]
    assert mounts["app"][1].root is mounts["job"][0].root


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ('"/x" = "sight"', ':6: cannot read "sight" .* No such file.*did you mean "site"'),
        ('"/x" = "site/a/"', ":6: .*Not a directory"),
        ('"/x" = ""', ":6: .*names nothing"),
        ('"/x" = 1', ":6: .*must be a string"),
        ('"/x" = "a\\u0000"', ":6: .*holds a NUL"),
        ('"x" = "site"', ":6: .*must be a whole path"),
        (f'"/{"x" * 256}" = "site"', ":6: .*a name of more than 255 bytes"),
        ('"/first/" = "site"', ':6: .*"/first" twice'),
        ('"/first/x" = "site"', ':6: .*"/first/x" inside "/first"'),
        ('"/" = "site"', ':5: .*"/first" inside "/"'),
        ('"/x" = "/dev/null"', ':6: "/dev/null" is a device'),
        ('"/x" = "odd"', ':6: "pipe" in "odd" is a pipe'),
        ('"/x" = "net"', ':6: "socket" in "net" is a socket'),
        ('"/x" = "loop"', ":6: .*Too many levels of symbolic links"),
        ('"/x" = "huge"', ':6: "huge" is larger than the limit of 1024M'),
        ('"/x" = "half"', ":4: .*together are larger than the limit of 1024M"),
        ('"/x" = "/"', ":6: .*holds Janus's cache"),
        ('[[components]]\nname = "b"\nimg = "hello"\nfiles = {"/" = "site/a"}', ":9: .*no folder"),
        ('[[components]]\nname = "sched"\nfiles = {}', ':8: the scheduler cannot have "files"'),
    ],
    ids=lambda value: value[:30],
)
def test_one_error_says_what_is_wrong(folder, files, message):
    with pytest.raises(JanusError, match=message) as error:
        read(folder, files)
    assert len(str(error.value).splitlines()) == 1


@pytest.mark.parametrize("name", ["site/a", "site/sub"])
def test_what_cannot_be_read_is_named(folder, name):
    user = os.geteuid()
    os.chmod(folder, 0o755)
    os.chmod(name, 0)
    os.seteuid(user or NOBODY)  # root can read everything
    try:
        with pytest.raises(tree.TreeError, match="cannot be read: Permission denied") as error:
            tree.list_tree(Path("site"))
    finally:
        os.seteuid(user)
        os.chmod(name, 0o700)
    assert error.value.path == name


def test_an_update_is_refused_by_the_name_of_what_has_changed(folder):
    before = fingerprint(read(folder, '"/x" = "site/sub"'))
    assert first_change(before, fingerprint(read(folder, '"/x" = "site/sub"'))) is None
    (folder / "site/sub/new").touch()
    after = fingerprint(read(folder, '"/x" = "site/sub"'))
    assert first_change(before, after) == '"/x" among the "files" of "app"'


def test_too_many_names_are_refused(folder, monkeypatch):
    monkeypatch.setattr(tree, "MAX_TREE_NAMES", 2)
    with pytest.raises(JanusError, match=':6: "site" has more names than the limit'):
        read(folder, '"/x" = "site"')


def test_a_default_file_goes_only_where_the_user_has_left_room(folder):
    mounts = read(folder, '"/srv/www" = "site"').mounts["app"]
    free = ["/etc/hosts", "/srv/hosts", "/srv/www/hosts", "/srv/www/sub/x", "/srv/www/new/x"]
    taken = ["/first", "/first/x", "/srv", "/srv/www/a", "/srv/www/a/x", "/srv/www/link/x"]
    assert [path for path in free + taken if has_room_for(path, mounts)] == free
