"""Lists a host file or folder, with all that an archive keeps of it but the files' contents."""

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

MAX_TREE_BYTES = 1 << 30
MAX_TREE_NAMES = 1_000_000
MAX_PATH_BYTES = 4095
MAX_NAME_BYTES = 255

_PAGE_BYTES = 4096
_REFUSED_KINDS = {
    stat.S_IFCHR: "a device",
    stat.S_IFBLK: "a device",
    stat.S_IFIFO: "a pipe",
    stat.S_IFSOCK: "a socket",
}


class TreeError(Exception):
    def __init__(self, path: bytes, problem: str) -> None:
        super().__init__(problem)
        self.path = os.fsdecode(path)


@dataclass(eq=False, slots=True)
class Node:
    mode: int
    modified: int  # nanoseconds since 1970
    size: int = 0
    host_path: bytes = b""  # empty if the content is at hand
    offset: int = 0  # of the content, in a host file that holds more
    content: bytes = b""  # a symbolic link's text, or a file that the composer made
    version: tuple[int, int] = (0, 0)  # differs after a write, even if the time was set back
    entries: dict[bytes, "Node"] = field(default_factory=dict)  # sorted
    user: int = 0  # the host's files are root's
    group: int = 0
    tree_bytes: int = 0  # of a root: what all its files take in an archive

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


def made_file(content: bytes) -> Node:
    return Node(stat.S_IFREG | 0o644, 0, len(content), content=content)


def made_link(target: bytes) -> Node:
    return Node(stat.S_IFLNK | 0o777, 0, len(target), content=target)


def made_folder() -> Node:
    return Node(stat.S_IFDIR | 0o755, 0)


def read_part(node: Node, start: int, size: int) -> bytes:
    """Of a file's content."""
    if not node.host_path:
        return node.content[start : start + size]
    with open(node.host_path, "rb") as file:
        file.seek(node.offset + min(start, node.size))
        return file.read(max(min(size, node.size - start), 0))


def version_of(status: os.stat_result) -> tuple[int, int]:
    return status.st_ino, status.st_ctime_ns


def list_tree(source: Path) -> Node:
    """Follows `source` if it is a symbolic link, and no link inside it. Raises TreeError."""
    try:
        return _Lister().list(os.fsencode(source))
    except OSError as error:
        raise TreeError(error.filename, f"cannot be read: {error.strerror}") from error


class _Lister:
    def __init__(self) -> None:
        self._linked: dict[tuple[int, int], Node] = {}
        self._bytes = self._names = 0

    def list(self, source: bytes) -> Node:
        root = self._node(source, os.stat(source))
        folders = [root] if root.is_folder else []
        while folders:
            folder = folders.pop()
            names = sorted(os.listdir(folder.host_path))
            self._names += len(names)
            if self._names > MAX_TREE_NAMES:
                raise TreeError(source, f"has more names than the limit of {MAX_TREE_NAMES:,}")
            for name in names:
                path = os.path.join(folder.host_path, name)
                if len(name) > MAX_NAME_BYTES:
                    raise TreeError(path, f"has a name of more than {MAX_NAME_BYTES} bytes")
                node = folder.entries[name] = self._node(path, os.lstat(path))
                if node.is_folder:
                    folders.append(node)
            if self._bytes > MAX_TREE_BYTES:
                break
        if self._bytes > MAX_TREE_BYTES:
            raise TreeError(source, f"is larger than the limit of {MAX_TREE_BYTES >> 20}M")
        root.tree_bytes = self._bytes
        return root

    def _node(self, path: bytes, status: os.stat_result) -> Node:
        kind, identity = stat.S_IFMT(status.st_mode), (status.st_dev, status.st_ino)
        if kind in _REFUSED_KINDS:
            raise TreeError(path, f"is {_REFUSED_KINDS[kind]}, which an image cannot hold")
        if identity in self._linked:
            return self._linked[identity]
        node = Node(status.st_mode, status.st_mtime_ns, host_path=path)
        if kind == stat.S_IFLNK:
            node.content, node.host_path = os.readlink(path), b""
            node.size = len(node.content)
        elif kind == stat.S_IFREG:
            if not os.access(path, os.R_OK, effective_ids=True):
                raise TreeError(path, "cannot be read: Permission denied")
            node.size, node.version = status.st_size, version_of(status)
            self._bytes += node.size + (node.size > _PAGE_BYTES) * (-node.size % _PAGE_BYTES)
        if status.st_nlink > 1 and not node.is_folder:
            self._linked[identity] = node
        return node
