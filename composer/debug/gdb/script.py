"""Runs inside gdb, from the folder that files.py writes: loads all symbols, and attaches."""
# mypy: disable-error-code="import-not-found, import-untyped, misc"

import json
import os
import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import gdb
from gdb.FrameDecorator import FrameDecorator
from gdb.unwinder import Unwinder, register_unwinder

_FOLDER = Path(__file__).absolute().parent
_SESSION_FILE = _FOLDER / "session.json"
_SESSION = json.loads(_SESSION_FILE.read_text())
_QUESTIONS = f"/proc/self/fd/{os.open(_FOLDER, os.O_PATH)}/questions"  # see questions.py
_MARKER = _SESSION["marker"] + 1  # as a return address
_KEPT_BY_CALLS = ("rbx", "r12", "r13", "r14", "r15")

# Each crossing is a frame of its own, at the marker. These are its callers, by their sp.
_crossings: dict[int, Any] = {}
_loaded: set[Any] = set()  # the file and base of each program


def _ask(frame: tuple[int, int, int] | None = None) -> Any:
    """The caller of that pc, sp and bp in the selected thread, or else that thread's component."""
    question = {"thread": max(gdb.selected_thread().ptid[1:]), "frame": frame}
    with (
        suppress(OSError, ValueError),
        socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as link,
    ):
        link.connect(_QUESTIONS)
        link.send(json.dumps(question).encode())
        return json.loads(link.recv(1 << 16))
    return None


def _register(frame: Any, name: str) -> int | None:
    with suppress(gdb.error):
        return int(frame.read_register(name)) % (1 << 64)
    return None


class _FrameId:
    def __init__(self, sp: int) -> None:
        self.sp, self.pc = (
            gdb.Value(each.to_bytes(8, "little"), _word()) for each in (sp, _MARKER)
        )


def _word() -> Any:
    return gdb.lookup_type("unsigned long")


class _Crossings(Unwinder):
    def __call__(self, frame: Any) -> Any:
        pc, sp = _register(frame, "rip"), _register(frame, "rsp")
        if pc is None or sp is None:
            return None
        if pc == _MARKER and sp in _crossings:
            return self._unwound(frame, sp - 1, _crossings[sp]["registers"])
        caller = _ask((pc, sp, _register(frame, "rbp") or 0))
        if not caller:
            return None
        registers = caller["registers"]
        if caller["crossing"]:
            _crossings[registers["rsp"]] = caller
            return self._unwound(frame, sp + 8, {"rip": _MARKER, "rsp": registers["rsp"]})
        kept = {name: _register(frame, name) for name in _KEPT_BY_CALLS}
        return self._unwound(frame, registers["rsp"], kept | registers)

    def _unwound(self, frame: Any, frame_address: int, registers: dict[str, Any]) -> Any:
        unwound = frame.create_unwind_info(_FrameId(frame_address))
        for name, value in registers.items():
            if value is not None:
                unwound.add_saved_register(name, gdb.Value(value.to_bytes(8, "little"), _word()))
        return unwound


class _CrossingLabel(FrameDecorator):
    def function(self) -> str:
        return f"<{_crossings[_register(self.inferior_frame(), 'rsp') or 0]['crossing']}>"

    def address(self) -> None:
        return None

    def filename(self) -> None:
        return None


class _CrossingLabels:
    name, priority, enabled = "janus", 100, True

    def filter(self, frames: Iterable[Any]) -> Iterable[Any]:
        for each in frames:
            frame = each.inferior_frame()
            # A thread's first function was called from address 0.
            if frame.level() == 0 or _register(frame, "rip"):
                yield _CrossingLabel(each) if _is_crossing(frame) else each


def _is_crossing(frame: Any) -> bool:
    return bool(_register(frame, "rip") == _MARKER)


class _Component(gdb.Function):
    """$_component(): the name of the component that the selected thread is in."""

    def invoke(self) -> Any:
        return _ask() or ""


def _show_fault(stop: Any) -> None:
    if _fault in getattr(stop, "breakpoints", ()):
        frame = gdb.newest_frame()
        while frame and not _is_crossing(frame):
            frame = frame.older()
        if frame:
            frame.older().select()
        print(f"\n{_ask()} has faulted.")
        gdb.execute("frame")


def _path(name: str) -> str:
    return re.sub(r"([\s'\"\\])", r"\\\1", str(_FOLDER / name))


def _symbol_changes() -> list[str]:
    """The commands that bring gdb's programs up to date, since `janus update` may replace some."""
    with suppress(OSError):  # the system has ended
        now = [tuple(each) for each in json.loads(_SESSION_FILE.read_text())["programs"]]
        gone, new = _loaded - set(now), [each for each in now if each not in _loaded]
        _loaded.symmetric_difference_update([*gone, *new])
        return [
            # Its first section starts a byte after its base: see files.py.
            *(f"remove-symbol-file -a {base + 1:#x}" for _, base in gone),
            *(f"add-symbol-file {_path(name)} -o {base:#x}" for name, base in new),
        ]
    return []


def _follow_updates(_: Any) -> None:
    for command in _symbol_changes():
        gdb.execute(command, to_string=True)


for _command in (
    "set osabi GNU/Linux",  # for its order of looking up names: see files.py
    "set may-call-functions off",  # another component's would fault, and one that blocks hang
    "set print thread-events off",
    "set trust-readonly-sections on",  # code is not mapped until its component is loaded
    f"file {_path('kernel.elf')}",
    f"add-symbol-file {_path('gates.elf')}",
    *_symbol_changes(),
    f"directory {_path('janus')} {_path('cache')}",
    f"target remote 127.0.0.1:{_SESSION['port']}",
):
    gdb.execute(_command, to_string=True)
register_unwinder(None, _Crossings("janus"), replace=True)
gdb.frame_filters["janus"] = _CrossingLabels()
_Component("_component")
_fault = gdb.Breakpoint("invocation_fault", internal=True)
_fault.silent = True
gdb.events.stop.connect(_follow_updates)
gdb.events.stop.connect(_show_fault)
print("Attached. Set breakpoints, then `continue`.")
