"""Keeps each source's archive in the cache, and packs it again only when the source has changed."""

import hashlib
import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from composer.files import replacing, unique_name, write_atomically
from composer.image.archive import Archive
from composer.paths import cache_dir
from composer.spec.tree import Node

# A file system's clock may tick this slowly, and a second write within a tick leaves no trace.
_COARSEST_TICK = 2_000_000_000


@dataclass(frozen=True)
class StoredArchive:
    file: Path
    size: int
    digest: str  # of its bytes


def store(source: Path, root: Node) -> StoredArchive:
    """The caller holds the cache's lock."""
    archive = Archive(root)
    file = cache_dir() / "archives" / f"{unique_name(source.name, source)}.archive"
    record, fingerprint = file.with_suffix(".json"), archive.fingerprint()
    with suppress(OSError, ValueError):
        recorded, digest = json.loads(record.read_text())
        if recorded == fingerprint and file.stat().st_size == archive.size:
            for used in (file, record):
                os.utime(used)
            return StoredArchive(file, archive.size, digest)
    file.parent.mkdir(exist_ok=True)
    record.unlink(missing_ok=True)
    is_settled = abs(time.time_ns() - archive.last_change()) > _COARSEST_TICK
    with replacing(file) as partial, partial.open("w+b") as output:
        archive.write(output)
        output.seek(0)
        digest = hashlib.file_digest(output, "sha256").hexdigest()
    if is_settled:
        write_atomically(record, json.dumps([fingerprint, digest]).encode())
    return StoredArchive(file, archive.size, digest)
