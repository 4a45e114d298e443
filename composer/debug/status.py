"""`janus status`: asks a running system's `janus run` for a snapshot, and prints it."""

import json
import shutil
import socket
import sys
import time
from pathlib import Path

from composer.debug import registry
from composer.debug.tables import Row, as_text
from composer.errors import JanusError

_PATIENCE_SECONDS = 20
_WATCH_SECONDS = 1
_CLEAR_SCREEN = "\x1b[H\x1b[J"


def show_status(wanted: str | None, *, threads: bool, as_json: bool, watch: bool) -> int:
    entry = _choose(wanted)
    snapshot = _ask(entry)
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
        snapshot = _ask(entry)
    return 0


def _choose(wanted: str | None) -> registry.Entry:
    entries = matching = registry.running()
    if not entries:
        raise JanusError("no system is running; `janus run SPEC` starts one")
    if wanted is not None:
        names = (registry.shortened(wanted), registry.system_name(Path(wanted)))
        by_pid = [entry for entry in entries if str(entry.pid) == wanted]
        matching = by_pid or [entry for entry in entries if entry.name in names]
    if len(matching) == 1:
        return matching[0]
    cause = "several systems are running" if matching else f'no running system is "{wanted}"'
    choices = (f"  janus status {entry.pid}  # {entry.name}" for entry in matching or entries)
    raise JanusError("\n".join([f"{cause}; choose one:", *choices]))


def _ask(entry: registry.Entry) -> Row | None:
    """None once the system has ended."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(_PATIENCE_SECONDS)
        try:
            registry.connect(connection, entry)
            connection.sendall(b"?")
            with connection.makefile("rb") as answer:
                line = answer.readline()
        except (TimeoutError, BlockingIOError) as error:
            raise JanusError(f"process {entry.pid} does not answer; is it suspended?") from error
        except (FileNotFoundError, ConnectionError):
            return None
    return json.loads(line) if line.endswith(b"\n") else None
