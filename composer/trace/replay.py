"""Follows the scheduler's records through time: what each core ran, who woke whom, and who pays."""

import errno
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from composer.build.traced import Legend
from composer.trace.calls import CallStack
from composer.trace.events import JsonTrace

IDLE = 0  # in the place of a component's id
_SAMPLE_NANOSECONDS = 100_000
_BREAKS = {0: "an interrupt", -errno.ETIMEDOUT: "its deadline", -errno.EINTR: "a component's stop"}


@dataclass(slots=True)
class _Thread:
    name: str
    track: str
    calls: CallStack
    core: "_Core | None" = None  # while it runs
    woken: tuple[str, int] | None = None  # on which core's track and when, until it next runs


@dataclass(slots=True)
class _Core:
    track: str
    running: _Thread | None = None
    since: int = 0
    charged_until: int = 0


class Replay:
    def __init__(self, legend: Legend, cores: int, output: JsonTrace) -> None:
        layout = legend.layout
        self.cpu_time = dict.fromkeys([*legend.names, IDLE], 0)
        self.left_out: Counter[int] = Counter()  # records that did not fit, by their writer
        self._legend = legend
        self._output = output
        self._scheduler = layout["SCHEDULER_ID"]
        self._next_samples = dict.fromkeys(legend.names, 0)
        self._cores = [_Core(output.core_track(core)) for core in range(cores)]
        self._threads: dict[int, _Thread] = {}
        self._call_steps: dict[int, Callable[[CallStack, int, int, int], bool]] = {
            layout["TRACE_CALL"]: CallStack.call,
            layout["TRACE_ENTER"]: CallStack.enter,
            layout["TRACE_LEAVE"]: CallStack.leave,
            layout["TRACE_RETURN"]: CallStack.come_back,
        }
        self._core_steps: dict[int, Callable[[_Core, int, int, int], None]] = {
            layout["TRACE_SWITCH"]: self._switch,
            layout["TRACE_IDLE"]: lambda core, _id, _value, time: self._run(core, None, time),
            layout["TRACE_WAKE"]: self._wake,
            layout["TRACE_WAIT_BREAK"]: self._break_wait,
            layout["TRACE_THREAD_ADD"]: self._add_thread,
            layout["TRACE_THREAD_END"]: self._end_thread,
            layout["TRACE_COMPONENT_STOP"]: self._stop_component,
        }
        boot_thread = self._thread(layout["BOOT_THREAD_ID"], layout["CONSTRUCTOR_ID"])
        self._run(self._cores[0], boot_thread, 0)

    def take(self, writer: int, time: int, value: int, id: int, core: int, kind: int) -> None:
        """One record. Times must not go back."""
        thread = self._threads.get(id)
        if kind in self._call_steps and thread and thread.core:
            self._charge(thread.core, time)
            if self._call_steps[kind](thread.calls, writer, value, time):
                if writer == self._scheduler:
                    thread.woken = None  # it was woken before it gave up the core
                return
        elif writer == self._scheduler and kind in self._core_steps and core < len(self._cores):
            self._core_steps[kind](self._cores[core], id, value, time)
            return
        self.left_out[writer] += 1

    def finish(self, time: int) -> None:
        for core in self._cores:
            self._run(core, None, time)
        for thread in self._threads.values():
            thread.calls.unwind(time)
        for component in self._legend.names:
            self._output.cpu_time(component, time, self.cpu_time[component])

    def _thread(self, id: int, home: int | None = None) -> _Thread:
        """Only the scheduler's own threads are never added. An id keeps its home over restarts."""
        if id not in self._threads:
            home = home if home in self._legend.names else self._scheduler
            track = self._output.thread_track(home, id)
            calls = CallStack(self._legend, self._output, home, track)
            self._threads[id] = _Thread(f"{self._legend.names[home]} {id}", track, calls)
        return self._threads[id]

    def _charge(self, core: _Core, time: int) -> None:
        payer = core.running.calls.component if core.running else IDLE
        self.cpu_time[payer] += time - core.charged_until
        core.charged_until = time
        if payer != IDLE and time >= self._next_samples[payer]:
            self._next_samples[payer] = time + _SAMPLE_NANOSECONDS
            self._output.cpu_time(payer, time, self.cpu_time[payer])

    def _run(self, core: _Core, thread: _Thread | None, time: int) -> None:
        self._charge(core, time)
        if core.running:
            self._output.slice(core.track, "run", core.running.name, core.since, time)
            core.running.core = None
        core.running, core.since = thread, time
        if thread:
            if thread.woken:
                self._output.arrow(*thread.woken, core.track, time)
            thread.core, thread.woken = core, None

    def _switch(self, core: _Core, id: int, _value: int, time: int) -> None:
        self._run(core, self._thread(id), time)

    def _wake(self, core: _Core, id: int, _value: int, time: int) -> None:
        self._note_wake(core, id, core.running.name if core.running else "the scheduler", time)

    def _break_wait(self, core: _Core, id: int, result: int, time: int) -> None:
        self._note_wake(core, id, _BREAKS.get(result, "the scheduler"), time)

    def _note_wake(self, core: _Core, id: int, cause: str, time: int) -> None:
        thread = self._thread(id)
        self._output.instant(thread.track, "wake", f"woken by {cause}", time)
        thread.woken = (core.track, time) if core.running else None

    def _add_thread(self, _core: _Core, id: int, home: int, _time: int) -> None:
        self._thread(id, home)

    def _end_thread(self, core: _Core, id: int, _value: int, time: int) -> None:
        self._charge(core, time)
        self._thread(id).calls.unwind(time)

    def _stop_component(self, _core: _Core, _id: int, component: int, time: int) -> None:
        for core in self._cores:
            self._charge(core, time)
        for thread in self._threads.values():
            thread.calls.abandon(component, time)
