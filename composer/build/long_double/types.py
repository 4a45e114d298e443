"""Where debugging information says that a `long double` is, or could be."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Any

_SAME_TYPE = {f"DW_TAG_{name}_type" for name in ("const", "volatile", "atomic", "restrict")} | {
    "DW_TAG_typedef"
}
_NAMED = ("DW_TAG_subprogram", "DW_TAG_variable")
_PARTS = ("DW_TAG_member", "DW_TAG_formal_parameter")


class Use(IntEnum):
    """How a function or variable can carry a `long double`, from the least certain way on."""

    NONE = 0
    UNTYPED = 1  # by `void *` or `...`
    WITHIN = 2  # in a structure, in an array or behind a pointer
    VALUE = 3


def declared_uses(elf: Any) -> dict[str, Use]:
    """By external symbol, whether it is defined or only declared."""
    uses: dict[str, Use] = {}
    for entry, use in _uses(elf):
        name = entry.attributes.get("DW_AT_linkage_name") or entry.attributes.get("DW_AT_name")
        if name and "DW_AT_external" in entry.attributes:
            symbol = name.value.decode(errors="replace")
            uses[symbol] = max(use, uses.get(symbol, use))
    return uses


def has_long_double(elf: Any) -> bool:
    """Whether any variable, parameter or result has one. Headers alone name the type too."""
    return any(use >= Use.WITHIN for _, use in _uses(elf))


def _uses(elf: Any) -> Iterator[tuple[Any, Use]]:
    if not elf.get_section_by_name(".debug_info"):
        return
    units = [list(unit.iter_DIEs()) for unit in elf.get_dwarf_info().iter_CUs()]
    # Assembly and -g1 name functions without their types.
    typed = (unit for unit in units if any(each.tag == "DW_TAG_base_type" for each in unit))
    entries = [each for unit in typed for each in unit if each.tag]
    carriers = _carriers(entries)
    yield from ((each, _use(each, carriers)) for each in entries if each.tag in _NAMED)


def _use(entry: Any, carriers: dict[int, Use]) -> Use:
    types = list(_types_in(entry))
    if any(_is_long_double(_plain(each)) for each in types):
        return Use.VALUE
    return max([_own_use(entry), *(carriers.get(each.offset, Use.NONE) for each in types)])


def _carriers(entries: list[Any]) -> dict[int, Use]:
    """By a type's offset, the most certain way among all the types that it leads to."""
    kinds = [each for each in entries if each.tag.endswith(("_type", "_typedef"))]
    holders: dict[int, list[int]] = {}
    for kind in kinds:
        for held in _types_in(kind):
            holders.setdefault(held.offset, []).append(kind.offset)
    # A structure that is opaque in one file may be defined in another.
    opaque: dict[bytes | None, list[int]] = {}
    for kind in kinds:
        if "DW_AT_declaration" in kind.attributes:
            opaque.setdefault(_name(kind), []).append(kind.offset)
    for kind in kinds:
        if _name(kind) and kind.has_children:
            holders.setdefault(kind.offset, []).extend(opaque.get(_name(kind), []))
    carriers: dict[int, Use] = {}
    for use, start in sorted(((_own_use(each), each.offset) for each in kinds), reverse=True):
        reached = [start]
        for offset in reached:
            carriers.setdefault(offset, use)
            reached += holders.pop(offset, [])
    return carriers


def _own_use(entry: Any) -> Use:
    if _is_long_double(entry):
        return Use.WITHIN
    if entry.tag == "DW_TAG_pointer_type" and not _plain(_type_of(entry)):
        return Use.UNTYPED
    is_variadic = any(each.tag == "DW_TAG_unspecified_parameters" for each in entry.iter_children())
    return Use.UNTYPED if is_variadic else Use.NONE


def _types_in(entry: Any) -> Iterator[Any]:
    """Its own type, and those of its members or parameters."""
    parts = [each for each in entry.iter_children() if each.tag in _PARTS]
    return (kind for each in (entry, *parts) if (kind := _type_of(each)))


def _type_of(entry: Any) -> Any:
    return entry.get_DIE_from_attribute("DW_AT_type") if "DW_AT_type" in entry.attributes else None


def _plain(kind: Any) -> Any:
    """None for void."""
    while kind and kind.tag in _SAME_TYPE:
        kind = _type_of(kind)
    return kind


def _name(entry: Any) -> bytes | None:
    return entry.attributes["DW_AT_name"].value if "DW_AT_name" in entry.attributes else None


def _is_long_double(kind: Any) -> bool:
    is_base = bool(kind) and kind.tag == "DW_TAG_base_type"
    return is_base and _name(kind) in (b"long double", b"complex long double")
