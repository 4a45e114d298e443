"""Lists the tar file of an installed system. The contents stay where they lie in it."""

import stat
import tarfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from composer.spec.tree import Node, version_of

_KINDS = {
    tarfile.REGTYPE: stat.S_IFREG,
    tarfile.DIRTYPE: stat.S_IFDIR,
    tarfile.SYMTYPE: stat.S_IFLNK,
}


def list_tar(file: Path, is_wanted: Callable[[str], bool]) -> Node:
    """Devices and pipes are left out."""
    nodes: dict[PurePosixPath, Node] = {}
    version = version_of(file.stat())
    with tarfile.open(file, "r:", encoding="utf-8") as tar:
        for member in tar:
            path = PurePosixPath("/", member.name)
            if member.islnk():
                node = nodes[PurePosixPath("/", member.linkname)]
            elif member.type in _KINDS:
                node = _node(member)
                if member.isreg():
                    node.host_path, node.version = bytes(file), version
            else:
                continue
            nodes[path] = node
    for path in sorted(nodes, key=lambda each: _raw(each.name)):
        if path.name and is_wanted(str(path)):
            nodes[path.parent].entries[_raw(path.name)] = nodes[path]
    return nodes[PurePosixPath("/")]


def _node(member: tarfile.TarInfo) -> Node:
    text = _raw(member.linkname)
    return Node(
        _KINDS[member.type] | member.mode,
        int(member.mtime) * 10**9,
        member.size or len(text),
        content=text,
        offset=member.offset_data,
        user=member.uid,
        group=member.gid,
    )


def _raw(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
