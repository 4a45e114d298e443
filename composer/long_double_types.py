"""Where debugging information says that `long double` is used."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Any

_SAME_TYPE = {
    f"DW_TAG_{name}" for name in ("typedef", "const_type", "volatile_type", "atomic_type")
}
_NAMED = ("DW_TAG_subprogram", "DW_TAG_variable")
_PARTS = ("DW_TAG_member", "DW_TAG_formal_parameter")


class Use(IntEnum):
    """How a function or variable can carry a `long double`, from the least certain way on."""

    UNTYPED = 1  # by `void *` or `...`
    WITHIN = 2  # in a structure, in an array or behind a pointer
    VALUE = 3


def external_uses(elf: Any) -> dict[str, Use]:
    """By symbol, whether it is defined or only declared."""
    uses: dict[str, Use] = {}
    for unit in _units(elf):
        top = list(unit.get_top_DIE().iter_children())
        carriers = _carriers(top)
        for entry in top:
            is_external = entry.tag in _NAMED and "DW_AT_external" in entry.attributes
            name = entry.attributes.get("DW_AT_linkage_name") or entry.attributes.get("DW_AT_name")
            if is_external and name and (use := _use(entry, carriers)):
                symbol = name.value.decode(errors="replace")
                uses[symbol] = max(use, uses.get(symbol, use))
    return uses


def has_long_double(elf: Any) -> bool:
    """Whether any variable, parameter or result has one. Headers alone name the type too."""
    for unit in _units(elf):
        entries = list(unit.iter_DIEs())
        carriers = _carriers(entries)
        if any((_use(each, carriers) or 0) > Use.UNTYPED for each in entries if each.tag in _NAMED):
            return True
    return False


def _units(elf: Any) -> Iterator[Any]:
    if elf.get_section_by_name(".debug_info"):
        yield from elf.get_dwarf_info().iter_CUs()


def _use(entry: Any, carriers: set[int]) -> Use | None:
    types = list(_types_in(entry))
    if any(_is_long_double(_plain(each)) for each in types):
        return Use.VALUE
    if any(each.offset in carriers for each in types):
        return Use.WITHIN
    is_variadic = any(each.tag == "DW_TAG_unspecified_parameters" for each in entry.iter_children())
    return Use.UNTYPED if is_variadic or any(map(_is_void_pointer, types)) else None


def _carriers(entries: list[Any]) -> set[int]:
    """The offsets of the types that lead to a `long double`."""
    found = [each.offset for each in entries if _is_long_double(each)]
    holders: dict[int, list[int]] = {}
    for entry in entries if found else ():
        if entry.tag and entry.tag.endswith(("_type", "_typedef")):
            for held in _types_in(entry):
                holders.setdefault(held.offset, []).append(entry.offset)
    for offset in found:
        found += holders.pop(offset, [])
    return set(found)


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


def _is_long_double(kind: Any) -> bool:
    name = kind and kind.tag == "DW_TAG_base_type" and kind.attributes.get("DW_AT_name")
    return bool(name) and name.value in (b"long double", b"complex long double")


def _is_void_pointer(kind: Any) -> bool:
    kind = _plain(kind)
    return bool(kind) and kind.tag == "DW_TAG_pointer_type" and not _plain(_type_of(kind))
