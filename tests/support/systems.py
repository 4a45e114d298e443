"""Builds specs and boots them, through the code that `janus run` uses."""

import re
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import islice

import pytest

from bench.harness.guests.ports import free_port
from composer.errors import JanusError
from composer.image.assemble import build_image
from composer.paths import SOURCE_ROOT
from composer.run import qemu
from composer.run.console import ConsoleFilter
from composer.run.console_reader import ConsoleReader
from composer.run.qemu.accelerator import choose_accelerator, emulator
from composer.run.qemu.network import allow_descriptors, user_network
from tests.support.network import FrameLink

_EXCERPT_CHARACTERS = 20_000

recent = []  # the systems whose consoles a failure of the current test shows


@dataclass(frozen=True)
class Result:
    status: int
    console: str


class System:
    """A booted system. `ports` maps guest ports to the host's; `frames` is its raw link."""

    def __init__(self, title, guest, programs, ports, frames, timeout):
        self.title = title
        self.ports = ports
        self.frames = frames
        self.in_use = True
        self._guest = guest
        self._timeout = timeout
        self._reader = ConsoleReader(guest, ConsoleFilter(programs).feed)

    @property
    def console(self):
        """Everything so far, as `janus run` would show it."""
        return self._reader.text

    def console_excerpt(self):
        return self.console[-_EXCERPT_CHARACTERS:]

    def wait_for(self, pattern, count=1, timeout=None):
        """The count-th match in the console. Only whole lines count, so no number is cut short."""
        __tracebackhide__ = True
        expression = re.compile(pattern, re.MULTILINE)

        def find():
            has_ended, text = self._reader.has_ended, self.console
            text = text if has_ended else text[: text.rfind("\n") + 1]
            return next(islice(expression.finditer(text), count - 1, None), None)

        self._reader.wait_until(find, timeout or self._timeout)
        match = find()
        if match is None and self._reader.has_ended:
            pytest.fail(f"{self.title} ended with {self.wait().status} before showing {pattern!r}")
        if match is None:
            pytest.fail(f"{self.title} did not show {pattern!r} in {timeout or self._timeout} s")
        return match

    def wait(self, timeout=None):
        """Waits for the system to end."""
        __tracebackhide__ = True
        if not self._reader.ends_within(timeout or self._timeout):
            pytest.fail(f"{self.title} did not end in {timeout or self._timeout} s")
        try:
            return Result(self._guest.wait(), self.console)
        except JanusError as error:
            cause = str(error)
        pytest.fail(f"{self.title}: {cause}")

    def close(self):
        self._reader.close()
        self.in_use = False


def build(spec):
    """Builds a spec, given whole or from the repository's root. Ours are built once a session."""
    path = (SOURCE_ROOT / spec).resolve()
    return _build_once(path) if path.is_relative_to(SOURCE_ROOT) else build_image(path)


_build_once = cache(build_image)


@contextmanager
def booted(
    spec,
    *,
    mpk=True,
    icount=False,
    cpu=None,
    cores=None,
    publish=(),
    raw_frames=False,
    timeout=60,
    built=None,
    **machine_fields,
):
    """Yields a System, and stops it afterwards. `timeout` bounds each wait, and not the build.

    `publish` lists guest ports, which get free host ports; the spec's own forwards are not used.
    `icount` and `cpu` (a QEMU model, such as "max,-pku") imply the emulator.
    `built` stands in for build(spec), for example with a changed copy of the image.
    The rest, such as `nic` and `extra_arguments`, goes to qemu.Machine.
    """
    built = built or build(spec)
    assert built.has_nic or not (publish or raw_frames), f"{spec} has no NIC"
    assert not (publish and raw_frames), "a NIC has either forwarded ports or raw frames"
    ports = {guest_port: free_port() for guest_port in publish}
    with ExitStack() as stack:
        frames = stack.enter_context(closing(FrameLink())) if raw_frames else None
        forwards = [(host_port, guest_port) for guest_port, host_port in ports.items()]
        allow_descriptors(forwards)
        network = frames.netdev if frames else user_network(forwards, built.calls_by_ipv6)
        emulated = icount or cpu
        machine = qemu.Machine(
            image=built.image,
            memory_mib=built.memory_mib,
            accelerator=emulator("a test asks", cpu or "max") if emulated else choose_accelerator(),
            cores=cores or built.cores,
            mpk=mpk,
            network=network if built.has_nic else None,
            icount=icount,
            **machine_fields,
        )
        guest = stack.enter_context(qemu.start(machine))
        title = f"{(SOURCE_ROOT / spec).name} ({'gates' if mpk else 'no-mpk'})"
        system = System(title, guest, built.programs, ports, frames, timeout)
        stack.callback(system.close)
        recent.append(system)
        yield system


def run_system(spec, **options):
    """Boots a spec with booted()'s options, and waits for it to end."""
    __tracebackhide__ = True
    with booted(spec, **options) as system:
        return system.wait()
