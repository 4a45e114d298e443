"""The user's terminal. It keeps its modes until a program of the instance asks for its input."""

import fcntl
import os
import select
import signal
import termios
import threading
import tty
from contextlib import suppress

_KERNEL_MODES_BYTES = 36
_WINDOW_BYTES = 8
_OUTPUT_FLAGS, _LOCAL_FLAGS, _CHARACTERS = 1, 3, 6
_LINE_BYTES = 4096


class Terminal:
    def __init__(self, descriptors: list[int]) -> None:
        """Those of the standard ones that are on it."""
        self.keys = descriptors[0]
        self.screen = next((each for each in descriptors if each), 0)
        # The next command of a pipeline may print on it too.
        self._shares_screen = 1 not in descriptors
        self._usual = self._modes()
        self._raw: bytes | None = None
        self._is_closed = False
        self._guard: tuple[int, int] | None = None
        self._turn = threading.RLock()
        flags = termios.tcgetattr(self.keys)[_OUTPUT_FLAGS]
        self._adds_returns = bool(flags & termios.OPOST and flags & termios.ONLCR)

    def usual_modes(self) -> bytes:
        return self._usual

    def window(self) -> bytes:
        return fcntl.ioctl(self.screen, termios.TIOCGWINSZ, bytes(_WINDOW_BYTES))

    def for_screen(self, output: bytes) -> bytes:
        """Both terminals would put a carriage return before a newline."""
        is_doubled = self._adds_returns and (self._raw is None or self._shares_screen)
        return output.replace(b"\r\n", b"\n") if is_doubled else output

    def for_remark(self, text: bytes) -> bytes:
        is_plain = self._raw is not None and not self._shares_screen
        return text.replace(b"\n", b"\r\n") if is_plain else text

    def take_over(self) -> bytes:
        """Leaves editing, echo and signals to the instance. Returns what was typed ahead."""
        # A job in the background stops here, as any does that reads from its terminal.
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTTOU, signal.SIGTTIN])
        termios.tcdrain(self.keys)
        with self._turn:
            if self._is_closed:
                return b""
            self._usual = self._modes()
            ahead = self._finished_lines()
            modes = termios.tcgetattr(self.keys)
            self._start_guard()
            tty.setraw(self.keys, termios.TCSANOW)
            raw = termios.tcgetattr(self.keys)
            raw[0] &= ~(termios.INLCR | termios.IGNCR)
            raw[_OUTPUT_FLAGS] = (modes if self._shares_screen else raw)[_OUTPUT_FLAGS]
            termios.tcsetattr(self.keys, termios.TCSANOW, raw)
            self._raw = self._modes()
        return ahead

    def lend(self) -> None:
        """While we are stopped."""
        if self._raw:
            self._set(self._usual)

    def take_back(self) -> None:
        if self._raw:
            self._set(self._raw)

    def close(self) -> None:
        with self._turn:
            self._is_closed = True
            if self._guard:
                self._set(self._usual)
                guard, lifeline = self._guard
                os.kill(guard, signal.SIGKILL)
                os.waitpid(guard, 0)
                os.close(lifeline)
            self._raw = self._guard = None

    def _modes(self) -> bytes:
        return fcntl.ioctl(self.keys, termios.TCGETS, bytes(_KERNEL_MODES_BYTES))

    def _set(self, modes: bytes) -> None:
        with suppress(OSError):  # it has hung up
            fcntl.ioctl(self.keys, termios.TCSETS, modes)

    def _finished_lines(self) -> bytes:
        """A change of modes would turn a Ctrl-D among them into a zero."""
        modes, lines = termios.tcgetattr(self.keys), b""
        while modes[_LOCAL_FLAGS] & termios.ICANON and select.select([self.keys], [], [], 0)[0]:
            line = os.read(self.keys, _LINE_BYTES)
            lines += line if line.endswith(b"\n") else line + modes[_CHARACTERS][termios.VEOF]
            if not line:
                break
        return lines

    def _start_guard(self) -> None:
        """A process that puts the modes back if we die without doing so, as of SIGKILL."""
        ours, lifeline = os.pipe()
        if guard := os.fork():
            os.close(ours)
            self._guard = guard, lifeline
            return
        try:
            os.setsid()
            terminal = os.dup(self.keys)
            for each in map(int, os.listdir("/proc/self/fd")):
                if each not in (ours, terminal):
                    with suppress(OSError):
                        os.close(each)
            self.keys = terminal
            os.read(ours, 1)
            # Unless a shell has set modes of its own by now: none of those turns signals off.
            if not termios.tcgetattr(terminal)[_LOCAL_FLAGS] & termios.ISIG:
                self._set(self._usual)
        finally:
            os._exit(0)
