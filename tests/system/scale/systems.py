"""Specs made from some of scale.toml's entries."""

from pathlib import Path

from tests.constructor.specs import entries_of, write_spec

SECONDS = 900

_SPEC = Path(__file__).with_name("scale.toml")
_ENTRIES = {each["name"]: each for each in entries_of(_SPEC)}


def spec_of(folder, **changes):
    folder.mkdir(exist_ok=True)
    components = [_ENTRIES[name] | keys for name, keys in changes.items()]
    return write_spec({"components": components}, folder, _SPEC.parent / "interfaces")
