"""The private layer over an archive, on the host, under sanitizers and short of memory."""

import random

import pytest

from composer.image.archive import pack_mounts, pack_source
from tests.lib.posix.host_build import run_with_layer

SIZES = {"a": 13000, "c": 100, "d/a": 8192, "d/b": 0, "d/c": 20001, "d/d/a": 4095, "d/d/d/b": 5000}


@pytest.fixture(scope="module")
def mounts(tmp_path_factory):
    tree = tmp_path_factory.mktemp("tree")
    for name, size in SIZES.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_bytes(random.Random(size).randbytes(size))
    (tree / "b").hardlink_to(tree / "a")
    (tree / "d/e").symlink_to("d/a")
    path = tmp_path_factory.mktemp("mounts") / "mounts"
    places = [(b"/", 0), (b"/image", 0), (b"/d/d/new/again", 0)]
    path.write_bytes(pack_mounts(places) + pack_source(tree))
    return path


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(each, marks=pytest.mark.long) for each in range(1, 10))]
)
def test_a_changed_archive_stays_like_a_changed_copy(mounts, seed):
    assert run_with_layer("tests/lib/posix/overlay/twins.c", args=[mounts, seed]) == "alike\n"


def test_a_later_mount_lies_over_an_earlier_one(tmp_path):
    root, top = tmp_path / "root", tmp_path / "root/top"
    for name in ["etc/conf", "etc/kept", "www/old", "usr/bin/sh", "run/old", "file", "full/a/b"]:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text("below")
    (root / "dev").mkdir()
    links = {"bin": "usr/bin", "etc/run": "../run", "abs": "/top/bin/.", "lost": "new/dir"}
    for name, target in (links | {"etc/link": "kept", "loop": "loop"}).items():
        (top / name).symlink_to(target)
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/page").write_text("over")
    archives = [pack_source(tmp_path / name) for name in ["root", "folder", "folder/page"]]
    folder, file = len(archives[0]), len(archives[0]) + len(archives[1])
    files = ["etc/conf", "etc/link", "bin/one", "abs/two", "lost/x", "loop/x", "file/x", "full"]
    places = [(b"/", 0), (b"/top/www", folder), (b"/top/etc/run", folder)]
    places += [(f"/top/{name}".encode(), file) for name in files]
    (tmp_path / "mounts").write_bytes(pack_mounts(places) + b"".join(archives))

    printed = run_with_layer("tests/lib/posix/overlay/tree.c", args=[tmp_path / "mounts"])

    over = ["etc/conf", "etc/link", "usr/bin/one", "usr/bin/two", "new/dir/x", "loop/x", "file/x"]
    assert set(printed.splitlines()) == {
        *(f"/top/{name} over" for name in [*over, "full", "www/page", "run/page"]),
        *(f"/top/{name} below" for name in ["etc/kept", "usr/bin/sh"]),
        *(f"/top/{name} -> {target}" for name, target in links.items()),
    }
