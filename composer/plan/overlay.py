"""What a Linux instance sees at a path, once its mounts lie over one another.

It follows lib/posix/files/store/root.c, and only spares the user a boot.
"""

import stat
from collections.abc import Iterable
from dataclasses import replace

from composer.spec.mounts import Mount
from composer.spec.tree import Node, made_folder

_MAX_LINKS = 40


class Overlay:
    def __init__(self, mounts: Iterable[Mount]) -> None:
        self._root = made_folder()
        self._copies = {self._root}  # the mounts' own trees stay as they are
        for mount in mounts:
            self._plant(self._resolve(mount.path, mount.root.is_folder)[0], mount.root)

    def find(self, path: str) -> Node | None:
        """Follows all symbolic links."""
        return self._resolve(path, True)[1]

    def _resolve(self, path: str, follows_last: bool) -> tuple[list[bytes], Node | None]:
        names: list[bytes] = []
        nodes: list[Node | None] = [self._root]
        rest, links = _names(path.encode(errors="surrogateescape")), 0
        while rest:
            name, folder = rest.pop(), nodes[-1]
            node = folder.entries.get(name) if folder else None
            if name == b"..":
                del names[-1:], nodes[len(names) + 1 :]
            elif node and stat.S_ISLNK(node.mode) and (rest or follows_last) and links < _MAX_LINKS:
                links += 1
                rest += _names(node.content)
                if node.content.startswith(b"/"):
                    del names[:], nodes[1:]
            else:
                names.append(name)
                nodes.append(node)
        return names, nodes[-1]

    def _plant(self, names: list[bytes], node: Node) -> None:
        if not names:
            self._root = node
            return
        folder = self._root = self._own_folder(self._root)
        for name in names[:-1]:
            folder.entries[name] = self._own_folder(folder.entries.get(name))
            folder = folder.entries[name]
        folder.entries[names[-1]] = node

    def _own_folder(self, node: Node | None) -> Node:
        if node is None or not node.is_folder:
            node = made_folder()
        elif node not in self._copies:
            node = replace(node, entries=dict(node.entries))
        self._copies.add(node)
        return node


def _names(path: bytes) -> list[bytes]:
    """From the last to the first."""
    return [name for name in reversed(path.split(b"/")) if name not in (b"", b".")]
