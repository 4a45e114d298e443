"""The keys of an entry with img = "linux"."""

from dataclasses import dataclass

from composer.paths import SOURCE_ROOT
from composer.spec.command import read_command
from composer.spec.document.table import Table
from composer.spec.recipe import Recipe

_INSTANCE = SOURCE_ROOT / "components/linux"
_LIBRARY_OS = SOURCE_ROOT / "lib/linux"
_ONLY_SOCKETS = "its programs reach other components by sockets"
_OWN_THREADS = 'it makes its programs\' threads and stacks out of its "memory"'
_REFUSED = {
    "scan": "its code is never scanned",
    **dict.fromkeys(("implements", "ipc", "keyspace", "regions", "creates"), _ONLY_SOCKETS),
    **dict.fromkeys(("stack", "threads"), _OWN_THREADS),
}


@dataclass(frozen=True)
class Instance:
    command: tuple[str, ...]


def is_flat(recipe: Recipe | None) -> bool:
    return recipe is not None and any(each.folder == _LIBRARY_OS for each in recipe.libraries)


def is_instance(recipe: Recipe | None) -> bool:
    return recipe is not None and recipe.folder == _INSTANCE


def refuse_keys(table: Table, recipe: Recipe | None) -> list[str]:
    """Reports the keys that this kind of entry cannot have, and returns them."""
    refused = [key for key in table.values if key in _REFUSED and is_instance(recipe)]
    for key in refused:
        table.complain(key, f'a Linux instance cannot have "{key}": {_REFUSED[key]}')
    return refused


def read_instance(table: Table) -> Instance:
    return Instance(read_command(table))
