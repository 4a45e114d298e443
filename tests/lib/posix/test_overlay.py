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
