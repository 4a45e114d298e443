"""What each entry sees in its file area, as pages of the payload that are stored once for all."""

import functools
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from composer.build.program import Program
from composer.image.archive import Archive, pack_mounts
from composer.image.pieces import Piece, size_of
from composer.image.roots.cache import Root
from composer.image.stored import store
from composer.plan.names import name_files
from composer.plan.overlay import Overlay
from composer.plan.system import System
from composer.spec.entries import Component
from composer.spec.mounts import Mount, has_room_for
from composer.spec.tree import Node, made_file, made_link

FILES_CALL = "system_mounts"  # a native program gets its area only if it imports this

# Servers look their user up, and give up if it has no name. The ids are those of getuid and getgid.
_ACCOUNTS = {
    "/etc/passwd": "root:x:0:0:root:/:/bin/false\nnobody:x:65534:65534:nobody:/:/bin/false\n",
    "/etc/group": "root:x:0:\nnogroup:x:65534:\n",
}
# Programs look there by the C library's _PATH_MOUNTED. On Linux, the boot makes the link.
_MOUNT_TABLE = made_link(b"/proc/mounts")


@dataclass(frozen=True)
class Extent:
    offset: int  # in the payload
    size: int


class FileAreas:
    """No two extents share a page, since a component sees all of each page."""

    def __init__(
        self, system: System, programs: Mapping[str, Program], roots: Sequence[Root] = ()
    ) -> None:
        self._page = system.layout["PAGE_BYTES"]
        self.pieces: list[Piece] = []
        self.end = self._page  # they follow the payload's header
        self._by_digest: dict[str, Extent] = {}
        self._by_root = {root.tree: self._add(root.archive) for root in roots}
        self.by_entry = {
            entry: self._area(_mounts(system, component, programs))
            for entry, component in {e.entry: e for e in system.components.values()}.items()
        }

    def digests(self) -> bytes:
        return hashlib.sha256("".join(self._by_digest).encode()).digest()

    def _area(self, mounts: list[Mount]) -> list[Extent]:
        places: dict[Extent, int] = {}
        listed, size = [], 0
        for mount in mounts:
            extent = self._archive(mount)
            if extent not in places:
                places[extent], size = size, size + extent.size
            listed.append((mount.path.encode(), places[extent]))
        return [self._add(pack_mounts(listed)), *places]

    def _archive(self, mount: Mount) -> Extent:
        if mount.root not in self._by_root:
            piece = store(mount.source, mount.root) if mount.source else Archive(mount.root).pack()
            self._by_root[mount.root] = self._add(piece)
        return self._by_root[mount.root]

    def _add(self, piece: Piece) -> Extent:
        digest = hashlib.sha256(piece).hexdigest() if isinstance(piece, bytes) else piece.digest
        if digest not in self._by_digest:
            self._by_digest[digest] = Extent(self.end, size_of(piece))
            padding = bytes(-size_of(piece) % self._page)
            self.pieces += [piece, padding]
            self.end += size_of(piece) + len(padding)
        return self._by_digest[digest]


def _mounts(system: System, component: Component, programs: Mapping[str, Program]) -> list[Mount]:
    """The spec's, and the default files that those leave room for."""
    own = system.mounts.get(component.entry, [])
    if not component.is_template and FILES_CALL not in programs[component.name].imports:
        # Only a later program can read them. Without its own name, it shares the others' files.
        component = replace(component, entry="")
    defaults = name_files(system, component) | _ACCOUNTS
    if component.linux:
        files = Overlay(own)
        # A root's own accounts stay, but it cannot know its names and addresses.
        defaults = {
            path: defaults[path]
            for path in defaults
            if path not in _ACCOUNTS or not files.find(path)
        }
        if component.name == component.entry:
            defaults["/etc/hostname"] = f"{component.name}\n"
    given = [mount for mount in own if mount.source]
    made = {path: _made(text) for path, text in defaults.items()}
    if component.linux and (component.linux.image or component.linux.packages is not None):
        made["/etc/mtab"] = _MOUNT_TABLE
    return own + [Mount(path, node) for path, node in made.items() if has_room_for(path, given)]


@functools.lru_cache
def _made(text: str) -> Node:
    return made_file(text.encode())
