"""The traced variant of a system, and the names that its records stand for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from composer.build.objects import OUR_INCLUDE
from composer.build.program import Program
from composer.errors import JanusError
from composer.host.layout import Layout, read_layout
from composer.paths import SOURCE_ROOT
from composer.plan.calls import Link
from composer.plan.system import System
from composer.spec.entries import CONSTRUCTOR, SCHEDULER
from composer.spec.recipe import Recipe

_CROSSING = SOURCE_ROOT / "lib/trace/crossing.asm"  # takes the place of the runtime's own


@dataclass(frozen=True)
class Legend:
    """Components go by their ids, and functions by their offsets in their server's program."""

    layout: Layout
    names: dict[int, str]
    trusted: tuple[int, int]  # the constructor and the scheduler
    functions: dict[tuple[int, int], str]  # by server and function
    links: dict[tuple[int, int], tuple[int, int]]  # client and slot -> server and function


def with_tracing(system: System) -> System:
    """Only the runtime, the constructor and the scheduler are compiled anew."""
    if not system.has_shipped_scheduler:
        raise JanusError("--trace needs the scheduler that Janus ships; any policy will do")
    components = dict(system.components)
    for name in (CONSTRUCTOR, SCHEDULER):
        recipe = components[name].recipe
        assert recipe
        components[name] = replace(components[name], recipe=_traced(recipe))
    sources = (
        _CROSSING if each.name == _CROSSING.name else each for each in system.runtime.sources
    )
    runtime = replace(system.runtime, sources=tuple(sources))
    return replace(system, components=components, runtime=_traced(runtime))


def make_legend(
    system: System, programs: Mapping[str, Program], links: Mapping[str, list[Link]]
) -> Legend:
    layout = read_layout(
        ["lib/trace/records.h", "constructor/state/plan.h", "janus.h"], OUR_INCLUDE
    )
    ids = system.ids()
    return Legend(
        layout,
        names={id: name for name, id in ids.items()},
        trusted=(ids[CONSTRUCTOR], ids[SCHEDULER]),
        functions={
            (ids[name], offset): f"{symbol} in {name}"
            for name, program in programs.items()
            for symbol, offset in program.exports.items()
        },
        links={
            (ids[name], slot): (ids[link.server], programs[link.server].exports[link.symbol])
            for name in programs
            for slot, link in enumerate(links[name], layout["SLOT_FIRST_IMPORT"])
            if link.server in programs
        },
    )


def _traced(recipe: Recipe) -> Recipe:
    return replace(recipe, cflags=(*recipe.cflags, "-DJANUS_TRACE"), variant=("traced",))
