"""OCI layouts, which umoci makes of layers that a test describes."""

import io
import json
import struct
import subprocess
import tarfile

from composer.image.instances import with_instances
from composer.plan.overlay import Overlay
from composer.plan.system import read_system
from composer.spec.tree import read_part
from tests.composer.projects import entry

# An ELF header of an x86-64 program, with no segments.
STATIC = struct.pack("<4sB11xHH34xH8x", b"\x7fELF", 2, 2, 62, 56)


def member(name, content=b"", **fields):
    info = tarfile.TarInfo(name)
    for field, value in ({"size": len(content), "mode": 0o755} | fields).items():
        setattr(info, field, value)
    return info, content


def folder(name, **fields):
    return member(name, type=tarfile.DIRTYPE, **fields)


def symlink(name, target):
    return member(name, type=tarfile.SYMTYPE, linkname=str(target))


def hard_link(name, target):
    return member(name, type=tarfile.LNKTYPE, linkname=str(target))


def make_layout(path, layers, *options, tag="v1"):
    """`options` are those of `umoci config`."""

    def umoci(*words):
        subprocess.run(["umoci", *map(str, words)], cwd=path.parent, check=True)

    image = ("--image", f"{path.name}:{tag}")
    if not path.exists():
        umoci("init", "--layout", path.name)
    umoci("new", *image)
    for members in layers:
        with tarfile.open(path.parent / "layer.tar", "w") as tar:
            for info, content in members:
                tar.addfile(info, io.BytesIO(content))
        umoci("raw", "add-layer", *image, "layer.tar")
    umoci("config", *image, "--os=linux", "--architecture=amd64", *options)
    return path


def blob_of(layout, descriptor):
    return layout / "blobs" / descriptor["digest"].replace(":", "/")


def manifest_of(layout):
    index = json.loads((layout / "index.json").read_text())
    return json.loads(blob_of(layout, index["manifests"][0]).read_text())


def instance_spec(place, *lines):
    """Its first line after `img` is the fourth."""
    (place / "system.toml").write_text(entry("app", "linux", *lines), "utf-8")
    return place / "system.toml"


def completed(place, *lines):
    """The instance, and its files."""
    system, _ = with_instances(read_system(instance_spec(place, *lines)))
    return system.components["app"], Overlay(system.mounts["app"])


def content(files, path):
    node = files.find(path)
    return read_part(node, 0, node.size)
