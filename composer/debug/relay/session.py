"""One command's life: its start, its streams, the signals for it, and its status."""

import os
import select
import signal
import struct
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from composer.debug.background import start_beside
from composer.debug.ram import Unmapped
from composer.debug.relay.remarks import Remarks
from composer.debug.relay.room import Ring, Room, declare_room
from composer.debug.relay.streams import is_pipe, is_same_file, pass_in, pass_out, write_all
from composer.debug.relay.terminal import Terminal
from composer.debug.start import Observed
from composer.errors import JanusError
from composer.host.stopping import alarm_pipe
from composer.run.console import ConsoleFilter

_PIPES = ("RELAY_INPUT", "RELAY_OUTPUT", "RELAY_ERRORS")
_SCREEN, _CLOSED = "RELAY_SCREEN", "RELAY_CLOSED"
_QUIET_MILLISECONDS = 100
_TURN_SECONDS = 0.2
_GATHERING_SECONDS = 0.01  # the instance holds output back for less
_KEY_SIGNALS = {signal.SIGINT: "interrupts", signal.SIGQUIT: "quits"}


def choose_streams() -> list[str]:
    """What each of the command's standard descriptors leads to."""
    is_open = [each is not None for each in (sys.__stdin__, sys.__stdout__, sys.__stderr__)]
    terminals = [each for each in range(3) if is_open[each] and os.isatty(each)]
    streams = [_PIPES[each] if is_open[each] else _CLOSED for each in range(3)]
    for each in terminals:
        if is_same_file(each, terminals[0]):
            streams[each] = _SCREEN
    # One pipe keeps the order of what is written to both.
    if streams[1:] == list(_PIPES[1:]) and is_same_file(1, 2):
        streams[2] = streams[1]
    return streams


class Session:
    def __init__(
        self, observed: Observed, name: str, id: int, program: Path, streams: Sequence[str]
    ) -> None:
        self._observed, self._name, self._id = observed, name, id
        self._declared = declare_room(program)
        self._streams = streams
        on_terminal = [number for number, each in enumerate(streams) if each == _SCREEN]
        self._terminal = Terminal(on_terminal) if on_terminal else None
        self._outputs: dict[str, Ring] = {}
        self._failures: list[JanusError] = []
        self._alarm, self._alarm_input = alarm_pipe()
        self._events = select.poll()
        self._readers: dict[int, Ring] = {}  # pipes whose readers may go away

    def run(self, params: bytes, console_filter: ConsoleFilter, is_traced: bool) -> int:
        """Returns the status as wait gives it."""
        console = self._observed.guest.console
        remarks = Remarks(self._name, is_traced or self._streams[2] == _SCREEN)
        room: Room | None = None
        with ExitStack() as stack:
            for each in (console.fileno(), self._alarm):
                self._events.register(each, select.POLLIN)
            while not (room and self._is_over(room)):
                ready = dict(
                    self._events.poll(_QUIET_MILLISECONDS if remarks.is_amid_line else None)
                )
                if not ready:
                    self.tell(remarks.flush())
                if self._alarm in ready:
                    os.read(self._alarm, 1 << 16)
                for gone in ready.keys() & self._readers.keys():
                    self._events.unregister(gone)
                    self._work(partial(self._readers.pop(gone).mark, "has_no_taker"))
                if console.fileno() in ready:
                    if not (data := console.read(1 << 16)):
                        raise self._why_ended(remarks)
                    text = remarks.feed(console_filter.feed(data))
                    if not room and remarks.has_heard_instance:
                        room = self._start(stack, params)
                    if room:
                        room.hear_bell()
                        if text:
                            self._let_errors_pass(room, 0 if is_traced else _GATHERING_SECONDS)
                    self.tell(text)
            while select.select([console], [], [], 0)[0] and (data := console.read(1 << 16)):
                self.tell(remarks.feed(console_filter.feed(data)))
            return room.word(room.place("status"))

    def remark(self, text: str) -> None:
        if self._streams[2] == _SCREEN:
            self.tell(f"janus: {text}\n".encode())

    def tell(self, text: bytes) -> None:
        if self._streams[2] == _SCREEN and self._terminal:
            text = self._terminal.for_remark(text)
        if text and self._streams[2] != _CLOSED:
            with suppress(OSError):
                write_all(2, text)

    def _let_errors_pass(self, room: Room, at_least: float) -> None:
        """What the command wrote before a line of ours goes first, unless it keeps writing."""
        ring, deadline = self._outputs.get(self._streams[2]), time.monotonic() + _TURN_SECONDS
        time.sleep(at_least)
        while ring and not ring.is_empty() and time.monotonic() < deadline:
            room.hear_bell()
            time.sleep(_TURN_SECONDS / 100)

    def _is_over(self, room: Room) -> bool:
        if self._failures:
            raise self._failures[0]
        return not self._outputs and room.word(room.place("has_ended")) != 0

    def _why_ended(self, remarks: Remarks) -> JanusError:
        self.tell(remarks.flush() + b"".join(line + b"\n" for line in remarks.kept))
        status = self._observed.guest.wait()
        return JanusError(
            f"the machine stopped, with status {status}, before the command had ended"
        )

    def _start(self, stack: ExitStack, params: bytes) -> Room:
        wake = partial(self._observed.door.wake, self._id)
        room = Room(self._observed.kernel, self._id, self._declared, wake)
        if len(params) > (limit := room.layout["RELAY_PARAMS_BYTES"]):
            raise JanusError(f"the command and its variables take more than {limit >> 10}K")
        room.write(room.place("params"), params)
        room.set_word(room.place("params_bytes"), len(params))
        numbers = (room.layout[each] for each in self._streams)
        room.write(room.place("descriptors"), struct.pack("<3I", *numbers))
        if self._terminal:
            self._join_terminal(stack, room, self._terminal)
        if self._streams[0] == _PIPES[0]:
            self._work(partial(pass_in, room, Ring(room, _PIPES[0]), 0))
        for number in (1, 2):
            if self._streams[number] == _PIPES[number]:
                self._add_output(room, _PIPES[number], number)
        room.set_word(room.place("may_start"), True)
        self._work(wake)
        return room

    def _join_terminal(self, stack: ExitStack, room: Room, terminal: Terminal) -> None:
        def resize() -> None:
            with suppress(OSError):
                room.write(room.place("window"), terminal.window())
            self._work(room.wake)

        def forward(field: str) -> None:
            room.set_word(room.place(field), room.word(room.place(field)) + 1)
            self._work(room.wake)

        def suspend() -> None:
            terminal.lend()
            os.kill(self._observed.guest.pid, signal.SIGSTOP)
            handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
            signal.raise_signal(signal.SIGTSTP)
            signal.signal(signal.SIGTSTP, handler)
            os.kill(self._observed.guest.pid, signal.SIGCONT)
            terminal.take_back()
            resize()

        def handle(number: int, action: Callable[[], None]) -> None:
            stack.callback(signal.signal, number, signal.signal(number, lambda *_: action()))

        stack.callback(terminal.close)
        room.write(room.place("modes"), terminal.usual_modes())
        resize()
        handle(signal.SIGWINCH, resize)
        handle(signal.SIGTSTP, suspend)
        for number, field in _KEY_SIGNALS.items():
            handle(number, partial(forward, field))
        keys = Ring(room, "RELAY_KEYS")
        self._work(partial(pass_in, room, keys, terminal.keys, terminal.take_over))
        self._add_output(room, _SCREEN, terminal.screen, terminal.for_screen)

    def _add_output(
        self, room: Room, stream: str, descriptor: int, convert: Callable[[bytes], bytes] = bytes
    ) -> None:
        ring = self._outputs[stream] = Ring(room, stream)

        def work() -> None:
            is_closed = pass_out(room, ring, descriptor, convert)
            # Its reader sees the end now. Standard error stays open, for errors of ours.
            if is_closed and stream == _PIPES[1]:
                with open(os.devnull, "wb") as nowhere:
                    os.dup2(nowhere.fileno(), descriptor)
            del self._outputs[stream]

        if is_pipe(descriptor):
            self._readers[descriptor] = ring
            self._events.register(descriptor, 0)
        self._work(work)

    def _work(self, work: Callable[[], object]) -> None:
        """The main thread must never wait for the machine, which may be waiting for its console."""

        def guarded() -> None:
            try:
                with suppress(EOFError, Unmapped, ValueError):  # the machine has gone
                    work()
            except JanusError as error:
                self._failures.append(error)
            with suppress(BlockingIOError):
                os.write(self._alarm_input, b"!")

        start_beside(guarded)
