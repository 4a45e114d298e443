"""`janus run`'s side of `janus update`."""

import errno
import json
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from composer.build.program import flat_file, read_program
from composer.debug.ram import Unmapped
from composer.debug.update.door import Door
from composer.debug.update.fingerprint import first_change
from composer.errors import JanusError
from composer.plan.system import System
from composer.run.programs import RunningPrograms

_Tell = Callable[..., None]
_TURN_SECONDS = 0.2

# Most programs set themselves up in main. The first replica tries that out for all of them.
_PROBATION_SECONDS = 1


class Updater:
    def __init__(
        self,
        spec: Path,
        system: System,
        fingerprint: dict[str, str],
        programs: RunningPrograms,
        door: Door,
        obstacle: Callable[[], str | None],
        changed: Callable[[], None],
    ) -> None:
        """`obstacle` says why nothing can be updated now; `changed` follows each update."""
        self._system = system
        self._programs = programs
        self._door = door
        self._obstacle = obstacle
        self._changed = changed
        self._busy = threading.Lock()
        self._fingerprint = fingerprint
        self._spec = str(spec.absolute())

    def about(self) -> dict[str, object]:
        return {"spec": self._spec, "fingerprint": self._fingerprint, "obstacle": self._obstacle()}

    def serve(self, caller: socket.socket) -> None:
        """Takes the connection over. Once begun, an update goes on even if its caller leaves."""

        def tell(**news: object) -> None:
            with suppress(OSError):
                caller.sendall(json.dumps(news).encode() + b"\n")

        with caller, suppress(OSError, ValueError):
            with caller.makefile("rb") as lines:
                order = json.loads(lines.readline())
            self._await_turn(caller)
            try:
                self._update(order, tell)
                outcome: dict[str, object] = {"done": True}
            except JanusError as error:
                outcome = {"error": str(error)}
            except (EOFError, Unmapped):
                outcome = {"error": "the system has ended"}
            finally:
                self._busy.release()
            tell(**outcome)

    def _await_turn(self, caller: socket.socket) -> None:
        """Takes the lock. Raises OSError instead if the caller leaves, and its program with it."""
        while not self._busy.acquire(blocking=False):
            time.sleep(_TURN_SECONDS)
            caller.sendall(json.dumps({"waiting": True}).encode() + b"\n")

    def _update(self, order: dict[str, Any], tell: _Tell) -> None:
        if first_change(self._fingerprint, order["fingerprint"]):
            raise JanusError("another system has taken the place of the one that was meant")
        if obstacle := self._obstacle():
            raise JanusError(obstacle)
        if not self._door.is_open():
            raise JanusError("the system has not finished booting")
        ids, names, file = self._system.ids(), order["names"], Path(order["program"])
        entry = self._system.components[names[0]].entry
        # Each replica makes room for programs: ask one more of them for each that is in use.
        replicas = [name for name, each in self._system.components.items() if each.entry == entry]
        in_use = len({self._programs.current[name] for name in replicas})
        host = ids[replicas[min(in_use - 1, len(replicas) - 1)]]
        program, flat = read_program(file), flat_file(file).read_bytes()
        try:
            handle, number = self._door.load(host, program, flat, self._system.catalog)
        except JanusError as error:
            raise JanusError(f'the new program of "{entry}" is refused: {error}') from error
        try:
            self._programs.add(number, file)
            for done, name in enumerate(names):
                times = order["patience"], 0 if done else _PROBATION_SECONDS
                status, has_started = self._door.replace(ids[name], handle, *times)
                if status < 0:
                    rest = f"; {done} of {len(names)} replicas have the new one" if done else ""
                    raise JanusError(_failure(name, status, order["patience"]) + rest)
                self._programs.assign(name, number)
                tell(name=name, has_started=has_started)
        finally:
            self._door.close(host, handle)
            self._changed()


def _failure(name: str, status: int, patience: float) -> str:
    causes = {
        errno.ECHILD: "stopped before it was ready: see the system's console",
        errno.EOWNERDEAD: f"failed within {_PROBATION_SECONDS} s: see the system's console",
        errno.ETIMEDOUT: f"was not ready within {patience:g} s",
        errno.ENOMEM: "needs more memory than the machine has left",
        errno.ECANCELED: "was destroyed by a controller before it was ready",
    }
    cause = causes.get(-status, f"could not start ({os.strerror(-status)})")
    return f'"{name}" keeps its earlier program, since the new one {cause}'
