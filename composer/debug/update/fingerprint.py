"""All that a running system has fixed for good, so that a change to it can be refused by name."""

import hashlib

from composer.build.objects import OUR_INCLUDE
from composer.host.layout import read_layout
from composer.image.archive import Archive
from composer.plan.system import System
from composer.spec.idl.interface import Interface
from composer.spec.problems import quoted

_INTERFACE = "the interface "
_ABI_HEADERS = ("janus/self.h", "janus/call.h", "janus/description.h", "kernel/abi/syscall.h")


def fingerprint(system: System) -> dict[str, str]:
    """By the words that name each thing."""
    facts: dict[str, object] = {
        "Janus itself": vars(read_layout(_ABI_HEADERS, OUR_INCLUDE)),
        "the spec's [[address_spaces]]": system.document.values.get("address_spaces"),
    }
    for key, value in system.document.table("system").values.items():
        if key != "description":
            facts[f'"{key}" in the spec\'s [system]'] = value
    entries = {each.entry: each for each in system.components.values()}
    for entry, component in entries.items():
        facts[f'the spec\'s entry "{entry}"'] = component.is_template
        # Its folder's component.toml has a say in the settings.
        for key, value in (component.table.values | vars(component.settings)).items():
            facts[f'"{key}" of "{entry}"'] = value
        for mount in system.mounts[entry]:
            name = f'{quoted(mount.path)} among the "files" of "{entry}"'
            facts[name] = Archive(mount.root).fingerprint()
    facts["the order of the spec's entries"] = list(entries)
    for name in {name for each in entries.values() for name in each.settings.implements}:
        facts[f'{_INTERFACE}"{name}"'] = _declarations(system.catalog.interfaces[name])
    return {name: hashlib.sha256(repr(fact).encode()).hexdigest() for name, fact in facts.items()}


def first_change(before: dict[str, str], now: dict[str, str]) -> str | None:
    """An entry that has come or gone is named before what follows from that."""
    changed = [name for name in before | now if before.get(name) != now.get(name)]
    return min(changed, key=lambda name: not name.startswith("the spec's entry"), default=None)


def _declarations(interface: Interface) -> object:
    """Comments and order mean nothing to a program."""
    functions = {each.name: (each.arguments, each.results) for each in interface.functions}
    return sorted(functions.items()), sorted(
        (each.name, each.value) for each in interface.constants
    )
