"""Random requests in each of memcached's protocols, on a few keys, so that they meet each other.

No reply depends on when it is asked for: an expiry is either past or far away.
"""

import struct
import time

DAY = 24 * 60 * 60
BINARY_HEADER = struct.Struct("!BBHBxHIIQ")  # magic, opcode, key, extras, status, body, opaque, cas
BINARY_NOOP = 0x0A

_KEYS = [b"a", b"b", b"c", b"n", b"\xc3\xa9\x7f", b"k" * 250]
_NUMBERS = [0, 1, 7, 2**32 - 1, 2**63, 2**64 - 1]


def odd_expiries():
    now = int(time.time())
    return [
        *(0, 3600, -1, -30 * DAY, -(2**31), -(2**31) - 1),
        *(30 * DAY - 1, 30 * DAY, 30 * DAY + 1),
        *(now - DAY, now + DAY, now + 31 * DAY),
        *(2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**32 + 3600, 2**63 - 1, 2**63, 10**30),
    ]


def _expiry(random):
    return random.choice(odd_expiries()) if random.random() < 0.3 else 0


def _value(random):
    """Never a command, in case memcached refuses the line before it."""
    if random.random() < 0.5:
        return b"%d" % random.choice(_NUMBERS)
    return random.randbytes(random.choice([0, 1, 60, 600])).hex().encode()


def _key(random):
    return b"k" * 251 if random.random() < 0.02 else random.choice(_KEYS)


def _line(*words):
    return b" ".join(each if isinstance(each, bytes) else str(each).encode() for each in words)


def text(random, cas):
    key, value = _key(random), _value(random)
    keys = [_key(random) for _ in range(random.choice([1, 1, 3, 30]))]
    quiet = ["noreply"] * (random.random() < 0.2)
    length = len(value) - (random.random() < 0.05)
    stored = [key, random.choice(_NUMBERS[:4]), _expiry(random), length]
    storing = random.choice(["set", "set", "add", "replace", "append", "prepend"])
    choices = {
        _line(storing, *stored, *quiet) + b"\r\n" + value: 30,
        _line("cas", *stored, cas, *quiet) + b"\r\n" + value: 8,
        _line(random.choice(["get", "gets"]), *keys): 25,
        _line(random.choice(["gat", "gats"]), _expiry(random), *keys): 5,
        _line("touch", key, _expiry(random), *quiet): 5,
        _line(random.choice(["incr", "decr"]), key, random.choice([*_NUMBERS, -1]), *quiet): 12,
        _line("delete", key, *quiet): 5,
        _line("flush_all", *quiet): 1,
        random.choice(
            [b"", b"get", b"bogus", b"set a b c d", b"incr a", b"  get   a", b"GET a"]
        ): 4,
    }
    return random.choices(list(choices), list(choices.values()))[0] + b"\r\n"


def meta(random, cas):
    def flags(*candidates):
        return [each for each in candidates if random.random() < 0.3]

    key, value = _key(random), _value(random)
    common = flags("k", "q", "Oopaque") + ["?"] * (random.random() < 0.03)
    compare = [f"C{cas}"] * (random.random() < 0.2)
    expiry, number = f"T{_expiry(random)}", random.choice(_NUMBERS)
    setting = flags("c", "F9", "I", expiry, "M" + random.choice("EAPRS"))
    counting = flags("v", "c", "N0", f"J{number}", f"D{number}", "M" + random.choice("ID"))
    choices = {
        _line("mg", key, *common, *flags("v", "v", "c", "f", "s", "h", "u", "N3600", expiry)): 4,
        _line("ms", key, len(value), *common, *compare, *setting) + b"\r\n" + value: 4,
        _line("md", key, *common, *compare, *flags("I", expiry)): 1,
        _line("ma", key, *common, *compare, *counting): 2,
    }
    return random.choices(list(choices), list(choices.values()))[0] + b"\r\n"


def binary_request(opcode, key=b"", extras=b"", value=b"", opaque=0, cas=0):
    body = extras + key + value
    return BINARY_HEADER.pack(0x80, opcode, len(key), len(extras), 0, len(body), opaque, cas) + body


def binary(random, cas):
    key, value = random.choice(_KEYS), _value(random)
    expiry = struct.pack("!I", _expiry(random) % 2**32)
    numbers = struct.pack("!QQ", *random.choices(_NUMBERS, k=2))
    opcodes, *parts = random.choice(
        [
            ([0x00, 0x09, 0x0C, 0x0D], key),  # the gets
            ([0x01, 0x01, 0x02, 0x03, 0x11, 0x12, 0x13], key, b"flag" + expiry, value),
            ([0x0E, 0x0F, 0x19, 0x1A], key, b"", value),  # append and prepend
            ([0x05, 0x06, 0x15, 0x16], key, numbers + expiry),  # arithmetic
            ([0x1C, 0x1D, 0x1E], key, expiry),  # touch, and get with it
            ([0x04, 0x14], key),  # delete
            ([0x0A, 0x7F],),  # nothing, and no command
        ]
    )
    compare = cas if random.random() < 0.2 else 0
    return binary_request(random.choice(opcodes), *parts, opaque=random.randrange(99), cas=compare)
