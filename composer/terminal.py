"""How commands print, and the statuses that they end with."""

import os
import sys
from contextlib import suppress

FOUND_STATUS = 1  # the command worked, and found something amiss
ERROR_STATUS = 2


def say(text: object) -> None:
    """Prints a line as bytes, since a file's name need not be valid in the output's encoding."""
    line = f"{text}\n"
    try:
        encoded = os.fsencode(line)
    except UnicodeEncodeError:
        encoded = line.encode(errors="surrogateescape")
    sys.stdout.buffer.write(encoded)
    sys.stdout.buffer.flush()


def remark(text: object) -> None:
    with suppress(OSError):
        print(text, file=sys.stderr)


def complain(cause: object) -> None:
    remark(f"janus: error: {cause}")
