"""Gives NASM the numbers of C headers: `%include "dir/name.inc"` is made from dir/name.h."""

import re
from collections.abc import Sequence
from pathlib import Path

from composer.files import write_if_changed
from composer.host.layout import Layout, read_layout
from composer.spec.source_files import find_sources

_INCLUDE = re.compile(r"""^[ \t]*%include[ \t]*(?:["'`]([^"'`\n]+)["'`])?""", re.M | re.I)


def prepare_includes(source: Path, search: Sequence[Path], generated: Path) -> list[Path]:
    """Generates the includes that are no real files. Returns all that `source` may include."""
    found: list[Path] = []
    pending = [source]
    while pending:
        for name in _INCLUDE.findall(pending.pop().read_text(errors="replace")):
            if not name:  # a macro gives it, so it may be any file
                found += [each for each in find_sources(source.parent, ("",)) if each.is_file()]
                continue
            header = name.removesuffix(".inc") + ".h"
            if real := _find(name, search):
                if real not in found:
                    found.append(real)
                    pending.append(real)
            elif _find(header, search) and not name.startswith("/") and ".." not in name:
                write_if_changed(generated / name, definitions(read_layout([header], search)))
                found.append(generated / name)
    return found


def definitions(layout: Layout) -> str:
    numbers = dict(layout.constants)
    for structure, fields in layout.fields.items():
        numbers[f"{structure}_size"] = layout.sizes[structure]
        numbers.update({f"{structure}.{name}": offset for name, (offset, _) in fields.items()})
    return "; Generated from the C header of the same name.\n" + "".join(
        f"%ifndef {name}\n%define {name} {value}\n%endif\n" for name, value in numbers.items()
    )


def _find(name: str, search: Sequence[Path]) -> Path | None:
    return next(((folder / name).resolve() for folder in search if (folder / name).is_file()), None)
