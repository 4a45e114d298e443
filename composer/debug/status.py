"""`janus status`: asks a running system's `janus run` for a snapshot, and prints it."""

import json
import shutil
import sys
import time

from composer.debug import registry
from composer.debug.tables import as_text
from composer.errors import JanusError

_WATCH_SECONDS = 1
_CLEAR_SCREEN = "\x1b[H\x1b[J"


def show_status(wanted: str | None, *, threads: bool, as_json: bool, watch: bool) -> int:
    entry = registry.choose(wanted, "status {pid}")
    snapshot = registry.ask(entry, registry.ASK_SNAPSHOT)
    if snapshot is None:
        raise JanusError(f"{entry.name} has ended")
    while snapshot:
        if as_json:
            text = json.dumps(snapshot)
        elif watch and sys.stdout.isatty():
            text = _CLEAR_SCREEN + as_text(snapshot, threads, shutil.get_terminal_size().lines - 1)
        else:
            text = as_text(snapshot, threads) + "\n" * watch
        sys.stdout.buffer.write(f"{text}\n".encode(sys.stdout.encoding, "replace"))
        sys.stdout.buffer.flush()
        if not watch:
            break
        time.sleep(_WATCH_SECONDS)
        snapshot = registry.ask(entry, registry.ASK_SNAPSHOT)
    return 0
