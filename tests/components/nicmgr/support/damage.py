"""Seeded damage to frames and batches."""

import pytest
from scapy.utils import checksum

SEEDS = [1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 30))]


def damage(chance, data, keep=0):
    data = bytearray(data)
    for _ in range(chance.choice([0, 1, 1, 2, 5]) if data else 0):
        place = chance.randrange(min(len(data), 60))
        data[place] = chance.choice([0, 255, chance.randrange(256), data[place] ^ 1])
    if chance.random() < 0.15:
        data = data[: chance.randint(keep, len(data))] + chance.randbytes(chance.choice([0, 9]))
    return data


def mend_header_checksum(data):
    """Without this, few damaged frames would get past the first check."""
    if len(data) >= 34 and data[12:14] == b"\x08\x00":
        data[24:26] = bytes(2)
        data[24:26] = checksum(bytes(data[14 : 14 + (data[14] & 15) * 4])).to_bytes(2)
    return data


def mend_transport_checksum(data):
    """For TCP and UDP in one piece, without IPv4 options."""
    if len(data) >= 42 and data[23] == 17:
        data[40:42] = bytes(2)  # none
    elif len(data) >= 54 and data[23] == 6:
        data[50:52] = bytes(2)
        segment = data[34 : 14 + int.from_bytes(data[16:18])]
        pseudo_header = data[26:34] + b"\0\6" + len(segment).to_bytes(2)
        data[50:52] = checksum(bytes(pseudo_header + segment)).to_bytes(2)
    return data
