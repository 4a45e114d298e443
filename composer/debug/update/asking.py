"""`janus update`'s own side: builds the program, and hands it to the system's `janus run`."""

import json
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from composer.debug import registry
from composer.debug.update.fingerprint import fingerprint, first_change
from composer.errors import JanusError
from composer.image.assemble import build_program
from composer.plan.system import System, read_system
from composer.spec.entries import CONSTRUCTOR, SCHEDULER
from composer.spec.problems import near_miss, quoted

_LOADING_SECONDS = 60


def update(wanted: str | None, component: str, patience: float) -> Iterator[tuple[str, bool]]:
    """Yields each replica that has the new program, and whether it has been started with it."""
    entry = registry.choose(wanted, f"update {{pid}} {component}")
    about = registry.ask(entry, registry.ASK_ABOUT)
    if about is None:
        raise JanusError(f"{entry.name} has ended")
    if about["obstacle"]:
        raise JanusError(about["obstacle"])
    system = read_system(Path(about["spec"]))
    facts = fingerprint(system)
    if change := first_change(about["fingerprint"], facts):
        raise JanusError(
            f"{change} has changed since {entry.name} started, and an update can change only "
            "programs: undo that, or start the system again"
        )
    names = _replicas(system, component)
    with tempfile.TemporaryDirectory(prefix="janus-update-") as folder:
        file = build_program(system, names[0], Path(folder))
        order = {"names": names, "program": str(file), "patience": patience, "fingerprint": facts}
        for news in _send(entry, order):
            if "error" in news:
                raise JanusError(news["error"])
            if "done" in news:
                return
            if "name" in news:
                yield news["name"], news["has_started"]
    raise JanusError(f"{entry.name} has ended")


def _replicas(system: System, wanted: str) -> list[str]:
    meant = [each for each in system.components.values() if wanted in (each.name, each.entry)]
    if not meant:
        entries = {each.entry for each in system.components.values()}
        raise JanusError(f"there is no component {quoted(wanted)}{near_miss(wanted, entries)}")
    if wanted in (CONSTRUCTOR, SCHEDULER):
        raise JanusError(f'"{wanted}" cannot be replaced while the system runs: start it again')
    if meant[0].linux:
        raise JanusError(
            f'"{wanted}" is a Linux instance, which cannot be updated yet: start again'
        )
    if meant[0].is_template:
        raise JanusError(f'"{meant[0].entry}" is a template: its creator chooses its programs')
    return [each.name for each in meant]


def _send(entry: registry.Entry, order: dict[str, Any]) -> Iterator[dict[str, Any]]:
    with socket.socket(socket.AF_UNIX) as connection:
        # The new program has its time, and then perhaps the earlier one.
        connection.settimeout(_LOADING_SECONDS + 2 * order["patience"])
        try:
            registry.connect(connection, entry)
            connection.sendall(registry.ASK_UPDATE + json.dumps(order).encode() + b"\n")
            with connection.makefile("rb") as lines:
                yield from map(json.loads, lines)
        except TimeoutError as error:
            raise JanusError(
                f"{entry.name} has had no CPU time for the update, at that component's priority; "
                "it goes on when there is some"
            ) from error
        except (FileNotFoundError, ConnectionError):
            return
