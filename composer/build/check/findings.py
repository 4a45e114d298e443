"""`janus check`: all that can be found wrong with a system without compiling or fetching it."""

import re
from pathlib import Path

from composer.build.check.reach import Place, Reach, follow
from composer.build.links import NEVER_RUNS, try_link
from composer.plan import pools
from composer.plan.checks import dep_flaw
from composer.plan.system import System, inspect_system
from composer.spec.entries import CONSTRUCTOR, SCHEDULER, Component
from composer.spec.problems import Problems, here, near_miss, quoted


def check_spec(path: Path) -> System:
    """Raises one error that lists all the problems found."""
    problems = Problems()
    system = inspect_system(path, problems)
    check_sources(system)
    pools.check_pools(system)
    pools.check_total(system, pools.host_bytes())
    granted = {port.machine for each in system.components.values() for port in each.ports}
    if idle := [guest for _, guest in system.publish if guest not in granted]:
        where = system.document.table("system").where("publish")
        problems.note(where, f'port {idle[0]} is published, but is in no component\'s "ports"')
    problems.raise_if_any()
    return system


def check_sources(system: System) -> None:
    """Holds each program's text to the spec."""
    entries = {each.entry: each for each in system.components.values()}
    reaches: dict[object, Reach] = {}
    has_all_folders = not any(each.is_unreadable for each in entries.values())
    for entry, component in entries.items():
        recipe, implements = component.recipe, component.settings.implements
        if entry in (CONSTRUCTOR, SCHEDULER) or recipe is None or not recipe.sources:
            continue
        served = _served(system, component)
        if (recipe, implements) not in reaches:
            recipes = [recipe, *recipe.libraries, *([system.patina] if recipe.libc else [])]
            reaches[recipe, implements] = follow(recipes, served)
        reach = reaches[recipe, implements]
        if has_all_folders:  # or a missing one may hold the interface
            _check_includes(system, reach, system.document.problems)
        if reach.is_whole:
            _check_definitions(component, served, reach)
        if not any(dep_flaw(dep, system.components) for dep in component.deps):
            _check_calls(system, component, reach)


def _served(system: System, component: Component) -> dict[str, str]:
    """Its serve_ functions, with the interface of each."""
    known = system.catalog.interfaces
    return {
        f"serve_{known[name].symbol(function)}": name
        for name in component.settings.implements
        if name in known
        for function in known[name].functions
    }


def _check_includes(system: System, reach: Reach, problems: Problems) -> None:
    for header, place in reach.includes.items():
        found = re.fullmatch(r"interfaces/(.*)\.h", header)
        if found and found[1] not in system.catalog.files:
            hint = near_miss(found[1], system.catalog.files)
            hint = (
                hint if "?" in hint else ": add its server to the spec, or its file to interfaces/"
            )
            problems.add(_shown(place), f"there is no interface {quoted(found[1])}{hint}")


def _check_definitions(component: Component, served: dict[str, str], reach: Reach) -> None:
    if not component.settings.implements and not reach.words & {"main", "janus_init"}:
        component.table.complain("", f'"{component.entry}" {NEVER_RUNS}')
    spare = {word for word in reach.words if word.startswith("serve_")} - served.keys()
    for function in (function for function in served if function not in reach.words):
        hint = near_miss(function, spare)
        component.table.complain(
            "implements",
            f'"{component.entry}" implements "{served[function]}", but does not define {function}'
            + (hint.replace("did you mean", "is it") if "?" in hint else ""),
        )


def _check_calls(system: System, client: Component, reach: Reach) -> None:
    reported = set()
    for symbol, place in reach.calls.items():
        if (interface := system.catalog.owners.get(symbol)) is None:
            continue
        if isinstance(flaw := try_link(system, client, symbol), str) and interface not in reported:
            reported.add(interface)
            client.table.complain("deps", f"{flaw} (called at {_shown(place)})")


def _shown(place: Place) -> str:
    return f"{place[0]}:{place[1]}".removeprefix(here())
