"""Chooses between KVM and QEMU's emulator, by what a guest's CPUID would show."""

import fcntl
import os
import platform
import struct
from dataclasses import dataclass

_KVM_DEVICE = "/dev/kvm"
_KVM_GET_SUPPORTED_CPUID = 0xC008AE05
_MAX_ENTRIES = 256
_CPUID_HEADER = struct.Struct("=I4x")  # struct kvm_cpuid2: the number of entries
_CPUID_ENTRY = struct.Struct("=II4x8xI4x12x")  # struct kvm_cpuid_entry2: leaf, subleaf, ECX
_FEATURE_LEAF = (7, 0)
_PKU = 1 << 3


@dataclass(frozen=True)
class Accelerator:
    name: str  # as QEMU's -accel and -cpu take them
    cpu: str
    reason: str


def choose_accelerator() -> Accelerator:
    if platform.machine() != "x86_64":
        return emulator(f"this host is {platform.machine()}, not x86-64")
    try:
        cpuid = _supported_cpuid()
    except OSError as error:
        return emulator(f"KVM is not available ({_KVM_DEVICE}: {error.strerror})")
    if not _offers_protection_keys(cpuid):
        return emulator("KVM on this host offers guests no protection keys")
    return Accelerator("kvm", "host", "it offers guests protection keys")


def emulator(reason: str, cpu: str = "max") -> Accelerator:
    return Accelerator("tcg", cpu, reason)


def _supported_cpuid() -> bytes:
    table = bytearray(_CPUID_HEADER.pack(_MAX_ENTRIES) + bytes(_MAX_ENTRIES * _CPUID_ENTRY.size))
    device = os.open(_KVM_DEVICE, os.O_RDWR)
    try:
        fcntl.ioctl(device, _KVM_GET_SUPPORTED_CPUID, table)
    finally:
        os.close(device)
    return bytes(table)


def _offers_protection_keys(table: bytes) -> bool:
    (count,) = _CPUID_HEADER.unpack_from(table)
    entries = list(_CPUID_ENTRY.iter_unpack(table[_CPUID_HEADER.size :]))[:count]
    return any((leaf, subleaf) == _FEATURE_LEAF and ecx & _PKU for leaf, subleaf, ecx in entries)
