"""Answers script.py, on a socket in its folder: gdb cannot send packets while it unwinds."""

import json
import os
import socket
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from composer.debug.background import beside, callers
from composer.debug.gdb.machine import Machine
from composer.debug.ram import Unmapped

_PATIENCE_SECONDS = 2
_LONGEST_QUESTION = 256


def listen_for_questions(folder: Path) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    descriptor = os.open(folder, os.O_PATH)
    try:
        listener.bind(f"/proc/self/fd/{descriptor}/questions")  # a socket's path must be short
    finally:
        os.close(descriptor)
    listener.listen()
    return listener


def answering(
    listener: socket.socket, machine: Machine, assembly: Mapping[Path, bytes]
) -> AbstractContextManager[None]:
    def answer(thread: int, frame: tuple[int, int, int] | None) -> object:
        if not (found := machine.thread(thread)):
            return None
        if frame is None:
            return found.component
        caller = found.caller(*frame, assembly)
        return caller and vars(caller)

    def serve() -> None:
        for caller in callers(listener):
            caller.settimeout(_PATIENCE_SECONDS)
            with suppress(OSError, ValueError, Unmapped):
                question = json.loads(caller.recv(_LONGEST_QUESTION))
                caller.send(json.dumps(answer(**question)).encode())

    return beside(serve, lambda: listener.shutdown(socket.SHUT_RDWR))
