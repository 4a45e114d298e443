"""The traced variant of a system, and the names that its records stand for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from composer.errors import JanusError
from composer.layout import Layout, read_layout
from composer.links import Link
from composer.objects import OUR_INCLUDE
from composer.paths import SOURCE_ROOT
from composer.program import Program
from composer.recipe import Recipe
from composer.scheduling import SHIPPED_SCHEDULER
from composer.spec import CONSTRUCTOR, SCHEDULER
from composer.system import System

_FOLDER = SOURCE_ROOT / "lib/trace"


@dataclass(frozen=True)
class Legend:
    """Components go by their ids, and functions by their offsets in their server's program."""

    layout: Layout
    names: dict[int, str]
    trusted: tuple[int, int]  # the constructor and the scheduler
    functions: dict[tuple[int, int], str]  # by server and function
    links: dict[tuple[int, int], tuple[int, int]]  # client and slot -> server and function


def is_traceable(system: System) -> bool:
    scheduler = system.components[SCHEDULER].recipe
    return scheduler is not None and scheduler.folder == SHIPPED_SCHEDULER


def with_tracing(system: System) -> System:
    """Only the runtime, the constructor and the scheduler are compiled anew."""
    if not is_traceable(system):
        raise JanusError("--trace needs the scheduler that Janus ships; any policy will do")
    components = dict(system.components)
    for name, source in ((CONSTRUCTOR, "constructor.c"), (SCHEDULER, "scheduler.c")):
        recipe = components[name].recipe
        assert recipe
        components[name] = replace(components[name], recipe=_traced(recipe, source))
    return replace(system, components=components, runtime=_traced(system.runtime, "crossing.asm"))


def make_legend(
    system: System, programs: Mapping[str, Program], links: Mapping[str, list[Link]]
) -> Legend:
    layout = read_layout(["lib/trace/records.h", "constructor/plan.h", "janus.h"], OUR_INCLUDE)
    ids = system.ids()
    return Legend(
        layout,
        names={id: name for name, id in ids.items()},
        trusted=(ids[CONSTRUCTOR], ids[SCHEDULER]),
        functions={
            (id, offset): f"{symbol} in {name}"
            for name, id in ids.items()
            for symbol, offset in programs[name].exports.items()
        },
        links={
            (id, slot): (ids[link.server], programs[link.server].exports[link.symbol])
            for name, id in ids.items()
            for slot, link in enumerate(links[name], layout["SLOT_FIRST_IMPORT"])
        },
    )


def _traced(recipe: Recipe, source: str) -> Recipe:
    """Adds one of lib/trace's files, in the place of the recipe's own of that name."""
    kept = (each for each in recipe.sources if each != recipe.folder / source)
    return replace(
        recipe,
        sources=(*kept, _FOLDER / source),
        cflags=(*recipe.cflags, "-DJANUS_TRACE"),
        variant=("traced",),
    )
