"""Finds an image in an OCI layout, and reads its manifest and configuration."""

import hashlib
import io
import json
import os
import re
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from composer.errors import JanusError
from composer.spec.mounts import normal, path_flaw
from composer.spec.params import MAX_PARAMS_BYTES
from composer.spec.problems import near_miss, near_path, quoted

T = TypeVar("T")

MAX_LAYERS = 512
TAG_KEY = "org.opencontainers.image.ref.name"

_MAX_JSON_BYTES = 4 << 20
_MAX_NESTED_INDEXES = 8
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")


@dataclass(frozen=True)
class Blob:
    file: Path
    digest: str

    def open(self) -> io.BufferedReader:
        return _open(self.file)

    def check(self, found: str) -> None:
        if f"sha256:{found}" != self.digest:
            raise JanusError(f"its blob {self.digest} is damaged: the digest differs")


@dataclass(frozen=True)
class Start:
    """How an image wants to be run."""

    entry_point: tuple[str, ...] = ()
    command: tuple[str, ...] = ()
    environment: tuple[str, ...] = ()
    folder: str = ""
    user: str = ""

    @property
    def variables(self) -> dict[str, str]:
        pairs = (each.partition("=") for each in self.environment)
        return {name: value for name, sign, value in pairs if name and sign}


@dataclass(frozen=True)
class Image:
    name: str  # as the spec has it
    layers: tuple[Blob, ...]
    start: Start


def read_image(name: str, beside: Path) -> Image:
    """`name` is "FOLDER" or "FOLDER:TAG". The layers are not read."""
    folder, tag = _split(name, beside)
    layout = (beside / folder).resolve()
    descriptor = _tagged(_objects(_parse(_read(layout / "index.json")), "manifests"), tag)
    for _ in range(_MAX_NESTED_INDEXES):
        manifest = _document(_blob(layout, descriptor))
        if "manifests" not in manifest:
            break
        descriptor = _for_x86(_objects(manifest, "manifests"))
    layers = tuple(_blob(layout, each) for each in _objects(manifest, "layers"))
    if len(layers) > MAX_LAYERS:
        raise JanusError(f"it has more layers than the limit of {MAX_LAYERS}")
    described = _document(_blob(layout, _field(manifest, "config", dict)))
    if (platform := _platform(described)) != "linux/amd64":
        raise JanusError(f'it is for {quoted(platform)}, and not for "linux/amd64"')
    config = _field(described, "config", dict)
    start = Start(
        entry_point=_texts(config, "Entrypoint"),
        command=_texts(config, "Cmd"),
        environment=_texts(config, "Env"),
        folder=_text(_field(config, "WorkingDir", str), "WorkingDir"),
        user=_text(_field(config, "User", str), "User"),
    )
    if reserved := [name for name in start.variables if name.startswith("janus.")]:
        raise JanusError(f"its variable {quoted(reserved[0])} has a name that is reserved")
    if sum(len(each.encode()) + 1 for each in start.environment) > MAX_PARAMS_BYTES:
        raise JanusError(f'its "Env" is larger than the limit of {MAX_PARAMS_BYTES >> 10}K')
    if flaw := path_flaw(normal(start.folder), "its working folder"):
        raise JanusError(flaw)
    return Image(name, layers, start)


def _split(name: str, beside: Path) -> tuple[str, str | None]:
    """Both a folder and a tag may hold colons."""
    if not name or "\0" in name or len(name) > 4096:
        raise JanusError('write a folder and a tag, as in "./layout:latest"')
    for end in (len(name), *(found.start() for found in re.finditer(":", name))):
        if os.path.isfile(beside / name[:end] / "oci-layout"):
            return name[:end], name[end + 1 :] if end < len(name) else None
    folder = name.partition(":")[0]
    if os.path.isdir(beside / folder):
        raise JanusError('the folder is no OCI layout: it has no file "oci-layout"')
    if os.path.exists(beside / folder):
        raise JanusError("it must be a folder: unpack an archive with tar")
    hint = near_path(folder, beside) or "; Janus pulls from no registry"
    raise JanusError(f"there is no folder {quoted(folder)} (paths count from the spec){hint}")


def _tagged(descriptors: list[dict[str, Any]], tag: str | None) -> dict[str, Any]:
    if tag is None and len(descriptors) == 1:
        return descriptors[0]
    tags = [_field(_field(each, "annotations", dict), TAG_KEY, str) for each in descriptors]
    tag = "latest" if tag is None else tag
    found = [each for each, own in zip(descriptors, tags, strict=True) if own and own == tag]
    if not found:
        known = {each for each in tags if each and each.isprintable() and len(each) <= 128}
        raise JanusError(f"it has no tag {quoted(tag)}{near_miss(tag, known)}")
    return found[0] if len(found) == 1 else _for_x86(found)


def _for_x86(descriptors: list[dict[str, Any]]) -> dict[str, Any]:
    for each in descriptors:
        if "platform" not in each or _platform(_field(each, "platform", dict)) == "linux/amd64":
            return each
    raise JanusError('it has no image for "linux/amd64"')


def _platform(described: dict[str, Any]) -> str:
    return f"{_field(described, 'os', str)}/{_field(described, 'architecture', str)}"


def _blob(layout: Path, descriptor: dict[str, Any]) -> Blob:
    digest = _field(descriptor, "digest", str)
    if not _DIGEST.fullmatch(digest):
        raise JanusError(f"{quoted(digest)} is no SHA-256 digest")
    file = layout / "blobs" / digest.replace(":", "/")
    return Blob(file, digest)


def _document(blob: Blob) -> dict[str, Any]:
    raw = _read(blob.file)
    blob.check(hashlib.sha256(raw).hexdigest())
    return _parse(raw)


def _open(file: Path) -> io.BufferedReader:
    try:
        if not stat.S_ISREG(file.stat().st_mode):  # opening a pipe could wait for ever
            raise JanusError(f"its {file.name} is not a regular file")
        return file.open("rb")
    except OSError as error:
        raise JanusError(f"its {file.name} cannot be read: {error.strerror}") from error


def _read(file: Path) -> bytes:
    with _open(file) as opened:
        raw = opened.read(_MAX_JSON_BYTES + 1)
    if len(raw) > _MAX_JSON_BYTES:
        raise JanusError(f"its {file.name} is larger than the limit of {_MAX_JSON_BYTES >> 20}M")
    return raw


def _parse(raw: bytes) -> dict[str, Any]:
    try:
        document = json.loads(raw)
    except (ValueError, RecursionError) as error:
        raise JanusError(f"its JSON is damaged: {error}") from error
    if not isinstance(document, dict):
        raise JanusError("its JSON is damaged: it holds no object")
    return document


def _field(document: dict[str, Any], key: str, kind: type[T]) -> T:
    """Empty if it is missing or null."""
    value = document.get(key)
    if value is not None and not isinstance(value, kind):
        raise JanusError(f'its "{key}" is malformed')
    return kind() if value is None else value


def _objects(document: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return [_field({key: each}, key, dict) for each in _field(document, key, list)]


def _texts(document: dict[str, Any], key: str) -> tuple[str, ...]:
    return tuple(_text(each, key) for each in _field(document, key, list))


def _text(value: object, key: str) -> str:
    if not isinstance(value, str) or re.search("[\0\ud800-\udfff]", value):
        raise JanusError(f'its "{key}" is malformed')
    return value
