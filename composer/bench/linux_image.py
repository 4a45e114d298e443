"""The Linux guest: Debian's cloud kernel and memcached, and an initramfs around bench/linux."""

import stat
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from composer.bench.catalog import FOLDER
from composer.bench.linux_program import linux_program
from composer.errors import JanusError
from composer.files import write_if_changed
from composer.packages import MEMCACHED, unpacked_packages
from composer.paths import cache_dir
from composer.qemu import Machine
from composer.qemu_accelerator import emulator

# In the order of loading.
_MODULES = (
    *("virtio_ring", "virtio", "virtio_pci_modern_dev", "virtio_pci_legacy_dev", "virtio_pci"),
    *("failover", "net_failover", "virtio_net"),
)
_LIBRARIES = ("libevent-2.1.so.7", "libsasl2.so.2", "libssl.so.3", "libcrypto.so.3")
_COMMAND_LINE = (
    "console=ttyS0 loglevel=0 panic=-1"
    # Janus does not defend against speculation either, and its clock is the time stamp counter.
    " mitigations=off tsc=reliable"
    " init_on_alloc=0 ipv6.disable=1 cryptomgr.notests"
)
# With ERMS Linux copies and clears by `rep movsb` and `rep stosb`, which count one for each byte.
_CPU = "max,-erms"
_MEMORY_MIB = 256


def kernel() -> Path:
    return _only(_kernel_root(), "boot/vmlinuz-*")


def linux_machine() -> Machine:
    initramfs = cache_dir() / "bench/initramfs.cpio"
    write_if_changed(initramfs, _cpio(_files()))
    return Machine(
        kernel(),
        _MEMORY_MIB,
        emulator("only it counts instructions", _CPU),
        extra_arguments=("-initrd", str(initramfs), "-append", _COMMAND_LINE),
    )


def _kernel_root() -> Path:
    return unpacked_packages(("linux-image-cloud-amd64",))


def _files() -> dict[str, Path]:
    memcached = unpacked_packages(MEMCACHED)
    base = unpacked_packages(("busybox-static", "libc6"))
    files = {
        "init": FOLDER / "linux/init.sh",
        "bin/linux-bench": linux_program(),
        "bin/busybox": _only(base, "**/bin/busybox"),
        "bin/memcached": memcached / "usr/bin/memcached",
        "lib64/ld-linux-x86-64.so.2": _only(base, "**/x86_64-linux-gnu/ld-linux-x86-64.so.2"),
        "lib/libc.so.6": _only(base, "**/libc.so.6"),
    }
    files |= {f"lib/{name}": _only(memcached, f"**/{name}") for name in _LIBRARIES}
    for index, name in enumerate(_MODULES):
        files[f"modules/{index}-{name}.ko"] = _only(_kernel_root(), f"**/{name}.ko")
    return files


def _only(root: Path, pattern: str) -> Path:
    for path in root.glob(pattern):
        return path
    raise JanusError(f"Debian's package in {root} has no {pattern}")


def _cpio(files: Mapping[str, Path]) -> bytes:
    """In the "newc" format of the kernel's Documentation/driver-api/early-userspace."""
    folders = {"dev", "etc", "proc", "sys", *(str(PurePosixPath(name).parent) for name in files)}
    entries = [(name, stat.S_IFDIR, b"") for name in sorted(folders)]
    entries += [(name, stat.S_IFREG, path.read_bytes()) for name, path in files.items()]
    entries += [("etc/passwd", stat.S_IFREG, b"root:x:0:0::/:\n"), ("TRAILER!!!", 0, b"")]
    archive = bytearray()
    for inode, (name, kind, content) in enumerate(entries, 1):
        fields = (inode, kind | 0o755, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(name) + 1, 0)
        header = "070701" + "".join(f"{field:08x}" for field in fields) + name + "\0"
        for part in (header.encode(), content):
            archive += part + bytes(-len(part) % 4)
    return bytes(archive)
