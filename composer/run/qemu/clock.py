"""`janus run --icount`: a machine whose clocks count instructions, so that its runs repeat."""

from collections.abc import Iterator
from dataclasses import replace

from composer.run.qemu import Machine
from composer.run.qemu.accelerator import emulator

COUNTING_EMULATOR = emulator("only it counts instructions")
_START_DATE = "2025-01-01"


def on_instruction_clock(machine: Machine, has_clients: bool) -> Machine:
    """Idle time is skipped, unless there are clients, whom a racing clock would time out."""
    arguments = (*machine.extra_arguments, "-rtc", f"base={_START_DATE},clock=vm", "-seed", "1")
    return replace(machine, icount=True, skips_idle_time=not has_clients, extra_arguments=arguments)


def describe_clock(machine: Machine, has_clients: bool) -> Iterator[str]:
    """What the clock means, and each reason why this machine's figures may not repeat."""
    yield (
        f"an instruction takes 1 ns, the date starts at {_START_DATE}, "
        "and random numbers are the same in every run"
    )
    if has_clients:
        yield "figures will vary: with published ports, idle time passes by the host's clock"
    elif machine.network is not None:
        yield "figures may vary: packets arrive by the host's clock"
    if machine.cores > 1:
        yield "figures may vary: the cores take turns on one clock, which counts the work of all"
