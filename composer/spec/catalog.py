"""Finds the interfaces that a system can use: the shipped ones and the project's own."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from composer.errors import JanusError
from composer.paths import SOURCE_ROOT
from composer.spec.idl.interface import Interface, read_interface
from composer.spec.problems import Problems

SHIPPED_INTERFACES = SOURCE_ROOT / "interfaces"


@dataclass
class Catalog:
    interfaces: dict[str, Interface] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)  # of those with errors too
    owners: dict[str, str] = field(default_factory=dict)  # INTERFACE_FUNCTION -> interface

    def is_shipped(self, name: str) -> bool:
        return self.files[name].parent == SHIPPED_INTERFACES

    def add_folders(self, folders: Iterable[Path], problems: Problems) -> None:
        for folder in dict.fromkeys(folders):
            for path in sorted(folder.glob("[!.]*.[iI][dD][lL]")):
                first = self.files.setdefault(path.stem, path)
                try:
                    interface = read_interface(path)
                except JanusError as error:
                    problems.absorb(error)
                    continue
                if self.interfaces.setdefault(interface.name, interface) != interface:
                    problem = f'another interface has the name "{interface.name}": {first}'
                    problems.add(f"{path}:1", problem)
                    continue
                self._claim_symbols(interface, path, problems)

    def _claim_symbols(self, interface: Interface, path: Path, problems: Problems) -> None:
        lines = {interface.symbol(function): function.line for function in interface.functions}
        for symbol, line in (lines | {f"{interface.name}_share": 1}).items():
            owner = self.owners.setdefault(symbol, interface.name)
            if owner != interface.name:
                problem = f'{symbol} is also a function of the interface "{owner}"'
                problems.add(f"{path}:{line}", problem)
