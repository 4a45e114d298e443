"""Unpacks a container image into a root, by umoci."""

import gzip
import hashlib
import json
import os
import re
import stat
import subprocess
import tarfile
import zlib
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import BinaryIO

from composer.errors import JanusError
from composer.host import toolchain
from composer.host.children import dying_with_us
from composer.image.roots.cache import Root, cached_root
from composer.spec.oci import TAG_KEY, Blob, Image
from composer.spec.problems import quoted
from composer.spec.tree import MAX_TREE_NAMES, Node, version_of
from composer.terminal import remark

MAX_UNPACKED_BYTES = 4 << 30  # of all layers, with what later ones delete

_TYPE = "application/vnd.oci.image.{}"
# Where umoci notes a file's owners, since it does not act as root: see rootlesscontaine.rs.
_OWNERS = "user.rootlesscontainers"
_UNCHANGED_ID = (1 << 32) - 1
_KINDS = (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)
# tarfile recurses for each header that extends the next one.
_DAMAGE = (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, RecursionError)


def unpacked_root(image: Image) -> Root:
    def make(scratch: Path) -> Node:
        toolchain.require("umoci")
        remark(f"janus: unpacking the image {quoted(image.name)}, for the cache")
        _check_attributes(scratch)
        _write_layout(image, scratch / "layout")
        _unpack(scratch)
        try:
            return _list(bytes(scratch / "root"))
        except OSError as error:
            name = os.fsdecode(error.filename or "").removeprefix(f"{scratch}/root")
            raise JanusError(f"its {quoted(name)} cannot be read: {error.strerror}") from error

    # An image's maker chooses these, and could match the short digest of a plain name.
    digests = " ".join(layer.digest for layer in image.layers)
    return cached_root(f"image-{hashlib.sha256(digests.encode()).hexdigest()}", digests, make)


def _check_attributes(folder: Path) -> None:
    """Without them umoci would only warn, and all files would be root's."""
    try:
        os.setxattr(folder, _OWNERS, b"")
    except OSError as error:
        problem = f"the cache's file system keeps no extended attributes ({error.strerror})"
        raise JanusError(f"{problem}: name another folder in JANUS_CACHE") from error


def _write_layout(image: Image, layout: Path) -> None:
    """Of plain copies of the layers, so that umoci unpacks just what has been checked."""
    blobs = layout / "blobs/sha256"
    blobs.mkdir(parents=True)

    def described(kind: str, file: Path, digest: str) -> dict[str, object]:
        size = file.rename(blobs / digest).stat().st_size
        return {"mediaType": _TYPE.format(kind), "digest": f"sha256:{digest}", "size": size}

    def added(kind: str, document: object) -> dict[str, object]:
        raw = json.dumps(document).encode()
        (layout / "next").write_bytes(raw)
        return described(kind, layout / "next", hashlib.sha256(raw).hexdigest())

    allowance, layers = _Allowance(), []
    for layer in image.layers:
        digest = allowance.copy(layer, layout / "next")
        layers.append(described("layer.v1.tar", layout / "next", digest))
    files = {"type": "layers", "diff_ids": [each["digest"] for each in layers]}
    config = added("config.v1+json", {"os": "linux", "architecture": "amd64", "rootfs": files})
    manifest = added("manifest.v1+json", {"schemaVersion": 2, "config": config, "layers": layers})
    index = {"schemaVersion": 2, "manifests": [manifest | {"annotations": {TAG_KEY: "it"}}]}
    (layout / "index.json").write_text(json.dumps(index))
    (layout / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')


class _Allowance:
    """Counts what the layers hold, before any of it is unpacked."""

    def __init__(self) -> None:
        self._tar_bytes = self._file_bytes = self._names = 0

    def copy(self, layer: Blob, to: Path) -> str:
        """Gives the digest of the copy."""
        with layer.open() as packed, to.open("w+b") as plain:
            layer.check(hashlib.file_digest(packed, "sha256").hexdigest())
            try:
                self._expand(packed, plain)
                size = plain.tell()
                plain.write(bytes(tarfile.RECORDSIZE))  # `umoci insert` leaves out a tar file's end
                plain.seek(0)
                self._count(plain)
                plain.truncate(size)
            except _DAMAGE as error:
                raise JanusError(f"its layer {layer.digest} is no tar file: {error}") from error
            plain.seek(0)
            return hashlib.file_digest(plain, "sha256").hexdigest()

    def _expand(self, packed: BinaryIO, plain: BinaryIO) -> None:
        start = os.pread(packed.fileno(), 4, 0)
        if start == b"\x28\xb5\x2f\xfd":
            raise JanusError("it has a layer that zstd has compressed, and Janus reads only gzip")
        packed.seek(0)
        source = gzip.GzipFile(fileobj=packed) if start.startswith(b"\x1f\x8b") else packed
        while part := source.read(1 << 20):
            self._tar_bytes += plain.write(part)
            self._check()

    def _count(self, plain: BinaryIO) -> None:
        with tarfile.open(fileobj=plain, mode="r:") as tar:
            before: list[str] = []
            for member in tar:
                # A sparse file is larger than its layer.
                self._file_bytes += max(member.size, 0)
                names = member.name.split("/")  # it may imply folders that no member names
                self._names += max(len(names) - sum(takewhile(bool, map(eq, before, names))), 1)
                before = names
                self._check()

    def _check(self) -> None:
        if max(self._tar_bytes, self._file_bytes) > MAX_UNPACKED_BYTES:
            raise JanusError(f"its layers hold more than the limit of {MAX_UNPACKED_BYTES >> 30}G")
        if self._names > MAX_TREE_NAMES:
            raise JanusError(f"its layers have more names than the limit of {MAX_TREE_NAMES:,}")


def _unpack(scratch: Path) -> None:
    result = subprocess.run(
        ["umoci", "raw", "unpack", "--rootless", "--image", "layout:it", "root"],
        cwd=scratch,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        umask=0o022,
        preexec_fn=dying_with_us(),
        check=False,
    )
    if result.returncode:
        said = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        shown = re.sub(r"^\W+|[^ -~]", "", said.replace(f"{scratch}/", ""))
        raise JanusError(f"umoci cannot unpack it: {shown[:400]}")


def _list(top: bytes) -> Node:
    by_inode: dict[int, Node] = {}
    root = _node(top, os.lstat(top))
    folders = [root]
    for folder in folders:
        for name in sorted(os.listdir(folder.host_path)):
            path = os.path.join(folder.host_path, name)
            status = os.lstat(path)
            if stat.S_IFMT(status.st_mode) in _KINDS:
                if status.st_ino not in by_inode:
                    by_inode[status.st_ino] = _node(path, status)
                node = folder.entries[name] = by_inode[status.st_ino]
                folders += [node] * node.is_folder
    return root


def _node(path: bytes, status: os.stat_result) -> Node:
    node = Node(status.st_mode, status.st_mtime_ns)
    if stat.S_ISLNK(node.mode):
        node.content = os.readlink(path)
        node.size = len(node.content)
        return node
    os.chmod(path, 0o700)  # its own mode may keep even its owner out
    node.host_path, node.version = path, version_of(os.stat(path))
    node.size = 0 if node.is_folder else status.st_size
    if _OWNERS in os.listxattr(path):
        node.user, node.group = _owners(os.getxattr(path, _OWNERS))
    return node


def _owners(message: bytes) -> tuple[int, int]:
    """A protocol buffer of two varints, each after a byte that holds its field's number."""
    numbers, value, shift = [], 0, 0
    for byte in message[:32]:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            numbers.append(value if value < _UNCHANGED_ID else 0)
            value = shift = 0
    fields = dict(zip(numbers[::2], numbers[1::2], strict=False))
    return fields.get(1 << 3, 0), fields.get(2 << 3, 0)
