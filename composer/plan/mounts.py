"""Each entry's read-only tree."""

from pathlib import Path

from composer.errors import JanusError
from composer.files import real_path
from composer.plan.executable import DEFAULT_PATH, command_flaw
from composer.plan.overlay import Overlay
from composer.spec.entries import Component
from composer.spec.linux import ROOT_KEYS
from composer.spec.mounts import Mount, read_mounts
from composer.spec.tree import MAX_TREE_BYTES, Node


def read_all_mounts(components: dict[str, Component]) -> dict[str, list[Mount]]:
    """By entry. A source is listed once, however many name it."""
    trees: dict[Path, Node] = {}
    mounts: dict[str, list[Mount]] = {}
    counted: set[Node] = set()
    total = 0
    for entry, component in {each.entry: each for each in components.values()}.items():
        mounts[entry] = []
        if not component.is_unreadable:
            mounts[entry] = read_mounts(component.table, trees, may_nest=bool(component.linux))
        _check_instance(component, mounts[entry])
        new = {mount.root for mount in mounts[entry]} - counted
        counted |= new
        total += sum(root.tree_bytes for root in new)
        if new and total > MAX_TREE_BYTES:
            problem = f'all "files" together are larger than the limit of {MAX_TREE_BYTES >> 20}M'
            component.table.complain("files", problem)
            component.table.problems.raise_if_any()
    return mounts


def _check_instance(component: Component, mounts: list[Mount]) -> None:
    """As far as that takes no root, which only a build fetches."""
    instance, table = component.linux, component.table
    files = table.values.get("files", {})
    if not instance or not isinstance(files, dict) or len(files) != len(mounts):
        return
    if key := next((key for key in ROOT_KEYS if key in table.values), None):
        if any(mount.path == "/" for mount in mounts):
            table.complain("files", f'"files" would hide all of "{key}": name paths below "/"')
    elif instance.command:
        path = component.params.get("PATH", DEFAULT_PATH)
        if flaw := command_flaw(Overlay(mounts), instance.command[0], path):
            table.complain("command", flaw + '; give it "packages", "oci" or "files"' * (not files))


def check_outside_sources(output: Path, mounts: dict[str, list[Mount]]) -> None:
    """Or else each image would hold the one before."""
    written = real_path(output)
    for entry, own in mounts.items():
        if any(mount.source and written.is_relative_to(mount.source) for mount in own):
            raise JanusError(f'cannot write {output}: it would be among the "files" of "{entry}"')
