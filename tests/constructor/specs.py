"""Variations of this folder's specs. They share its programs, so building one costs little."""

import json
import tomllib
from pathlib import Path

FOLDER = Path(__file__).parent


def read_spec(name):
    return tomllib.loads((FOLDER / name).read_text())


def entries_of(spec):
    """Of a spec in another folder."""
    entries = tomllib.loads(spec.read_text())["components"]
    return [{**each, "img": str(spec.parent / each["img"])} for each in entries]


def entry(spec, name):
    return next(each for each in spec["components"] if each["name"] == name)


def write_spec(spec, folder, interfaces=FOLDER / "interfaces"):
    for component in spec["components"]:
        if component["img"].startswith("./"):
            component["img"] = str(FOLDER / component["img"])
    (folder / "interfaces").symlink_to(interfaces)
    path = folder / "spec.toml"
    path.write_text("".join(f"{key} = {_as_toml(value)}\n" for key, value in spec.items()))
    return path


def _as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_as_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_toml, value)) + "]"
    return json.dumps(value)
