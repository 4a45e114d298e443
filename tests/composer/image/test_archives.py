"""Host files, in archives and in images."""

import os
import stat
import struct
from pathlib import Path

import pytest

from composer.errors import JanusError
from composer.image import archive, stored
from composer.image.assemble import build_image
from composer.spec.tree import list_tree

PAGE = 4096
MARK = b"a line that no program holds\n"


def unpacked(packed, number=0, path=b"."):
    """Each path's node, as lib/posix/files/archive.h describes it."""
    at, size, modified, mode, links = struct.unpack_from("<QQqII", packed, 16 + 40 * number)
    if not stat.S_ISDIR(mode):
        if size >= PAGE:
            assert at % PAGE == 0 and not any(packed[at + size : at + size + -size % PAGE])
        return {path: (number, mode, modified, links, packed[at : at + size])}
    found = {path: (number, mode, modified, links, None)}
    entries = list(struct.iter_unpack("<II", packed[at : at + 8 * size]))
    names = [packed[name : packed.index(0, name)] for name, _ in entries]
    assert names == sorted(names)
    for name, (_, node) in zip(names, entries, strict=True):
        found |= unpacked(packed, node, path + b"/" + name)
    return found


@pytest.fixture
def site(tmp_path):
    site = tmp_path / "my site"
    (site / "é x/empty").mkdir(parents=True)
    (site / "mark").write_bytes(MARK)
    for size in (0, PAGE - 1, PAGE, PAGE + 1):
        (site / f"é x/{size}").write_bytes(b"x" * size)
    (site / os.fsdecode(b"no \xff UTF-8")).write_text("odd")
    (site / "sparse").touch(0o751)
    os.truncate(site / "sparse", 3 * PAGE)
    os.utime(site / "sparse", ns=(0, -5))
    (site / "nowhere").symlink_to("../outside")
    os.link(site / "mark", site / "é x/twin")
    return site


def test_an_archive_holds_what_the_host_has(site):
    found = unpacked(archive.pack_source(site))
    paths = {b"./" + os.fsencode(each.relative_to(site)) for each in site.rglob("*")}
    assert found.keys() == paths | {b"."}
    for name, (_, mode, modified, _, content) in found.items():
        path = site / os.fsdecode(name)
        assert (mode, modified) == (path.lstat().st_mode, path.lstat().st_mtime_ns)
        if not stat.S_ISDIR(mode):
            link = path.is_symlink() and os.fsencode(path.readlink())
            assert content == (link or path.read_bytes())
    assert found[b"./mark"] == found["./é x/twin".encode()]
    links = [found[name][3] for name in (b".", b"./mark", b"./sparse", "./é x/empty".encode())]
    assert links == [3, 2, 1, 2]


def test_times_are_clamped_for_a_reproducible_build(site, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1000")
    before = archive.pack_source(site)
    (site / "mark").touch()
    assert archive.pack_source(site) == before
    assert {node[2] for node in unpacked(before).values()} == {1000 * 10**9, -5}


def test_a_file_that_changes_during_the_build_is_an_error(site):
    planned = archive.Archive(list_tree(site))
    (site / "mark").write_bytes(b"short")
    with pytest.raises(JanusError, match="changed while it was being read"):
        planned.pack()


def spec_for(site):
    spec = site.parent / "system.toml"
    entry = '[[components]]\nname = "{}"\nimg = "hello"\ncount = 2\nfiles = {{"{}" = "my site"}}\n'
    spec.write_text(entry.format("a", "/www") + entry.format("b", "/srv"))
    return spec


def test_a_source_is_stored_once_and_packed_again_only_after_a_change(site, monkeypatch):
    spec = spec_for(site)
    monkeypatch.setattr(stored, "_COARSEST_TICK", 0)
    image = build_image(spec).image
    first, written = image.read_bytes(), image.stat().st_mtime_ns
    assert first.count(MARK) == 1
    with monkeypatch.context() as patch:
        patch.delattr(archive, "_copy")
        assert build_image(spec).image.stat().st_mtime_ns == written

    # Neither its size nor its time gives it away.
    before = (site / "mark").stat()
    (site / "mark").write_bytes(MARK.upper())
    os.utime(site / "mark", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert build_image(spec).image.read_bytes().count(MARK.upper()) == 1
    (site / "added").write_bytes(MARK)
    assert MARK in build_image(spec).image.read_bytes()
    (site / "added").unlink()
    assert MARK not in build_image(spec).image.read_bytes()


def test_an_image_is_not_written_among_its_own_files(site):
    with pytest.raises(JanusError, match='among the "files" of "a"'):
        build_image(spec_for(site), Path(site, "out.img"))
