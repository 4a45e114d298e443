"""Keeps each root as a finished archive, so that a later build neither lists nor hashes it."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from composer.build.cache import remove_unused
from composer.errors import JanusError
from composer.files import locked, unique_name
from composer.host import toolchain
from composer.image.archive import Archive, archive_format, list_archive
from composer.image.stored import StoredArchive
from composer.paths import cache_dir
from composer.spec.tree import MAX_TREE_BYTES, Node

_RECIPE = 1  # counts the changes to how roots are made


@dataclass(frozen=True)
class Root:
    archive: StoredArchive

    @cached_property
    def tree(self) -> Node:
        return list_archive(self.archive.file)


# Takes an empty folder, which holds the files of the tree that it returns.
Maker = Callable[[Path], Node]


def roots_folder() -> Path:
    return cache_dir() / "roots"


def cached_root(label: str, identity: object, make: Maker) -> Root:
    """`make` runs with the lock of the roots' folder. A root that is there needs no lock."""
    folder = roots_folder() / unique_name(label, identity, _RECIPE, archive_format())
    if root := _read(folder):
        return root
    with locked(roots_folder()):
        if root := _read(folder):
            return root
        remove_unused(roots_folder().iterdir())
        with _scratch() as scratch:
            (scratch / "work").mkdir()
            _write(scratch / "root", make(scratch / "work"))
            shutil.rmtree(folder, ignore_errors=True)
            (scratch / "root").rename(folder)
        root = _read(folder)
    assert root
    return root


@contextmanager
def _scratch() -> Iterator[Path]:
    """Always the same one, so that what a killed build has left goes at the next."""
    scratch = roots_folder() / "unfinished"
    _remove(scratch)
    scratch.mkdir(mode=0o700)
    try:
        yield scratch
    finally:
        _remove(scratch)


def _remove(folder: Path) -> None:
    """An image may have folders that not even their owner can enter or change."""
    if folder.exists():
        toolchain.run(["chmod", "-R", "u+rwX", "--", str(folder)])
        toolchain.run(["rm", "-rf", "--one-file-system", "--", str(folder)])


def _write(folder: Path, tree: Node) -> None:
    folder.mkdir()
    archive = Archive(tree, keeps_times=True)
    if archive.size > MAX_TREE_BYTES:
        limit = f"the limit of {MAX_TREE_BYTES >> 20}M"
        raise JanusError(f"the root has {archive.size >> 20}M of files, which is more than {limit}")
    with (folder / "archive").open("w+b") as output:
        archive.write(output)
        output.seek(0)
        digest = hashlib.file_digest(output, "sha256").hexdigest()
        os.fsync(output.fileno())
    record = {"size": archive.size, "digest": digest}
    (folder / "record.json").write_text(json.dumps(record))


def _read(folder: Path) -> Root | None:
    with suppress(FileNotFoundError, ValueError):
        record = json.loads((folder / "record.json").read_text())
        archive = StoredArchive(folder / "archive", record["size"], record["digest"])
        if archive.file.stat().st_size == archive.size:
            os.utime(folder)
            return Root(archive)
    return None
