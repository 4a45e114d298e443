"""Rebuilds one thread's calls from both sides' records.

A server is on the thread only while its client says so too. So no component can put time or a call
down to another. The constructor and the scheduler are believed without a second word.
"""

from dataclasses import dataclass

from composer.build.traced import Legend
from composer.trace.events import JsonTrace


@dataclass(slots=True)
class _Frame:
    component: int
    name: str = ""
    start: int = 0
    is_calling: bool = False
    is_abandoned: bool = False  # it ends as soon as it is on top
    awaited: tuple[int, int] | None = None  # the server and function, until that has been entered


class CallStack:
    """Each step returns whether its record fits, and changes nothing if it does not."""

    def __init__(self, legend: Legend, output: JsonTrace, home: int, track: str) -> None:
        layout = legend.layout
        self._legend = legend
        self._output = output
        self._track = track
        self._frames = [_Frame(home)]
        self._trusted = legend.trusted
        self._refusals = {
            layout["JANUS_REVOKED"]: "revoked",
            layout["JANUS_SERVER_DIED"]: "server died",
            layout["JANUS_TOO_DEEP"]: "too deep",
        }

    @property
    def component(self) -> int:
        return self._frames[-1].component

    def call(self, client: int, slot: int, _time: int) -> bool:
        top, link = self._frames[-1], self._legend.links.get((client, slot))
        if top.component != client or link is None:
            return False
        top.is_calling, top.awaited = True, link
        return True

    def enter(self, server: int, function: int, time: int) -> bool:
        top, name = self._frames[-1], self._legend.functions.get((server, function))
        if name is None or (top.awaited != (server, function) and server not in self._trusted):
            return False
        top.awaited = None
        self._frames.append(_Frame(server, name, time))
        return True

    def leave(self, server: int, _value: int, time: int) -> bool:
        if len(self._frames) == 1 or self._frames[-1].component != server:
            return False
        done = self._frames.pop()
        self._output.slice(self._track, "call", done.name, done.start, time)
        self._drop_abandoned(time)
        return True

    def come_back(self, client: int, status: int, time: int) -> bool:
        """Ends the calls of servers that are still above the client, and should have left."""
        depth = len(self._frames) - 1
        while depth and self._frames[depth].component not in (client, *self._trusted):
            depth -= 1
        frame = self._frames[depth]
        if frame.component != client or not frame.is_calling:
            return False
        self.unwind(time, depth)
        if frame.awaited and status in self._refusals:
            name = f"{self._legend.functions[frame.awaited]}: {self._refusals[status]}"
            self._output.instant(self._track, "refused", name, time)
        frame.is_calling, frame.awaited = False, None
        self._drop_abandoned(time)
        return True

    def abandon(self, server: int, time: int) -> None:
        """The server will record no end of the calls that it is in."""
        for frame in self._frames[1:]:
            frame.is_abandoned |= frame.component == server
        self._drop_abandoned(time)

    def unwind(self, time: int, depth: int = 0) -> None:
        while len(self._frames) > depth + 1:
            cut = self._frames.pop()
            self._output.slice(self._track, "call,unfinished", cut.name, cut.start, time)

    def _drop_abandoned(self, time: int) -> None:
        while self._frames[-1].is_abandoned:
            self.unwind(time, len(self._frames) - 2)
