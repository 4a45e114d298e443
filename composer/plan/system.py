"""Makes a whole, checked system of a spec: implied components, order, and placement."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from composer.files import real_path
from composer.host.layout import Layout, system_layout
from composer.paths import SOURCE_ROOT
from composer.plan.checks import check_entry, check_network, check_sole_grants, servers_first
from composer.plan.keyspaces import note_empty_keyspaces
from composer.plan.mounts import read_all_mounts
from composer.plan.placement import Placement, place_as_listed, place_automatically, place_unscanned
from composer.plan.quotas import with_quotas
from composer.plan.templates import check_templates
from composer.spec.catalog import SHIPPED_INTERFACES, Catalog
from composer.spec.document.table import Table, read_document
from composer.spec.entries import (
    CONSTRUCTOR,
    IMPLIED_SERVERS,
    SCHEDULER,
    Component,
    read_components,
)
from composer.spec.forwards import read_publish
from composer.spec.mounts import Mount
from composer.spec.problems import Problems
from composer.spec.recipe import Recipe, Recipes
from composer.spec.scheduling import SCHEDULING_KEYS, SHIPPED_SCHEDULER, with_policy
from composer.spec.settings import Limits, read_limits

SYSTEM_KEYS = ("description", "publish", "dispatch", "cores", "policy")

_OPTIONAL_INTERFACES = {"l4ipc"}
_NOT_FOR_SCHEDULER = {
    "count",
    "creates",
    "deps",
    "files",
    "on_fault",
    "start",
    "scan",
    "threads",
    "regions",
    *SCHEDULING_KEYS,
}


@dataclass(frozen=True)
class System:
    components: dict[str, Component]  # in the plan's order
    placement: Placement
    mounts: dict[str, list[Mount]]  # by entry, as the spec gives them
    publish: list[tuple[int, int]]
    dispatch: str
    cores: int
    catalog: Catalog
    layout: Layout
    runtime: Recipe
    freestanding: Recipe
    patina: Recipe
    posix: Recipe
    notes: list[str]
    document: Table

    @property
    def has_nic(self) -> bool:
        return any("nic" in each.grants for each in self.components.values())

    @property
    def calls_by_ipv6(self) -> bool:
        lists = {each.entry: each.connect for each in self.components.values()}.values()
        return any(each.network and each.network.version == 6 for each in chain(*lists))

    @property
    def has_shipped_scheduler(self) -> bool:
        recipe = self.components[SCHEDULER].recipe
        return recipe is not None and recipe.folder == SHIPPED_SCHEDULER

    def ids(self) -> dict[str, int]:
        """A component's id is its place in the plan."""
        return {name: id for id, name in enumerate(self.components, self.layout["CONSTRUCTOR_ID"])}

    @cached_property
    def members(self) -> dict[str, dict[str, int]]:
        """For each name of a component or an entry, the components that it means, with ids."""
        members: dict[str, dict[str, int]] = {}
        for name, id in self.ids().items():
            for key in (name, self.components[name].entry):
                members.setdefault(key, {})[name] = id
        return members


def read_system(path: Path) -> System:
    """Raises one error that lists all the problems found."""
    problems = Problems()
    system = inspect_system(path, problems)
    problems.raise_if_any()
    return system


def inspect_system(path: Path, problems: Problems) -> System:
    """The result is whole only if no problem was reported."""
    catalog = Catalog()
    catalog.add_folders([SHIPPED_INTERFACES], problems)
    problems.raise_if_any()
    document = read_document(path, problems)
    layout = system_layout()
    limits = read_limits(layout, catalog)
    recipes = Recipes(limits, problems)

    document.allow(["system", "components", "templates", "address_spaces"])
    system = document.table("system")
    system.allow(SYSTEM_KEYS)
    system.get("description", str)
    publish = read_publish(system)
    dispatch = system.choice("dispatch", ("protected", "direct"))
    components = _collect(document, recipes, limits)
    cores = _count_cores(system, components, limits)
    components[SCHEDULER] = _complete_scheduler(components[SCHEDULER], system, cores)
    components = with_quotas(components, limits)
    programs = dict.fromkeys(each.recipe for each in components.values() if each.recipe)
    folders = [each.folder for recipe in programs for each in (recipe, *recipe.libraries)]
    catalog.add_folders([real_path(path.parent / "interfaces"), *folders], problems)
    for component in {each.entry: each for each in components.values()}.values():
        check_entry(component, components, catalog)
    check_sole_grants(components)
    check_network(components, system, bool(publish))
    check_templates(components)
    note_empty_keyspaces(components)
    components = servers_first(components)
    if spaces := _limited_tables(document, "address_spaces", limits):
        placement = place_as_listed(spaces, components, limits.keys, layout["CONSTRUCTOR_KEY"])
    else:
        scanned = (each for each in components.values() if each.is_scanned)
        servers = {each.name: [dep.server for dep in each.deps] for each in scanned}
        placement = place_automatically(servers, limits.keys, layout["CONSTRUCTOR_KEY"])
    place_unscanned(placement, components)
    runtime, freestanding = (
        replace(recipes.library(name), libc=False) for name in ("runtime", "freestanding")
    )
    patina, posix = map(recipes.library, ("patina", "posix"))
    return System(
        components,
        placement,
        read_all_mounts(components),
        publish,
        dispatch,
        cores,
        catalog,
        layout,
        runtime,
        freestanding,
        patina,
        posix,
        problems.notes,
        document,
    )


def _limited_tables(document: Table, key: str, limits: Limits) -> list[Table]:
    tables = document.tables(key)
    if len(tables) > limits.components:
        problem = f"too many [[{key}]]: the limit is {limits.components}, not {len(tables)}"
        tables[limits.components].complain("", problem)
        document.problems.raise_if_any()
    return tables


def _collect(document: Table, recipes: Recipes, limits: Limits) -> dict[str, Component]:
    if not document.values.get("components") and "component" not in document.values:
        document.complain("", "the spec has no components: add [[components]] with name and img")
    implied = {CONSTRUCTOR: SOURCE_ROOT / CONSTRUCTOR, SCHEDULER: SHIPPED_SCHEDULER}
    components = {
        name: _implied(name, recipes.component(implied[name]), document) for name in implied
    }
    taken: dict[str, Table] = {}
    tables = [_limited_tables(document, key, limits) for key in ("components", "templates")]
    for table in chain.from_iterable(tables):
        for component in read_components(table, recipes, limits):
            for name in (component.entry, component.name):
                if taken.setdefault(name, table) is not table:
                    table.complain("name", f'the name "{name}" is taken, at {taken[name].where()}')
            if component.entry == CONSTRUCTOR:
                table.complain("name", "the constructor is implied, and a spec cannot list it")
            elif component.entry == SCHEDULER and component.is_template:
                table.complain("name", "that name belongs to the scheduler")
            elif component.entry == SCHEDULER:
                for key in sorted(table.values.keys() & _NOT_FOR_SCHEDULER):
                    table.complain(key, f'the scheduler cannot have "{key}"')
                if "priority" in table.values:
                    remark = 'the scheduler has no "priority", so Janus ignores it'
                    table.problems.note(table.where("priority"), remark)
                scheduler = replace(component, deps=(), is_scanned=True)
                components[SCHEDULER] = _with_implied_interfaces(scheduler)
            else:
                components.setdefault(component.name, component)
        if len(components) > limits.components:
            table.complain(
                "count",
                f"too many components: the limit is {limits.components}, with the constructor and "
                f'the scheduler, and "{component.entry}" makes {len(components)}',
            )
            document.problems.raise_if_any()
    return components


def _count_cores(system: Table, components: dict[str, Component], limits: Limits) -> int:
    highest = {name: max(each.scheduling.cores) for name, each in components.items()}
    count = system.number("cores", 1, limits.cores) or max(highest.values()) + 1
    for name in (name for name in components if highest[name] >= count):
        problem = f"there is no core {highest[name]}: [system] has cores = {count}, counted from 0"
        components[name].table.complain("cores", problem)
    return count


def _complete_scheduler(scheduler: Component, system: Table, cores: int) -> Component:
    return replace(
        scheduler,
        recipe=scheduler.recipe and with_policy(scheduler.recipe, system),
        settings=replace(scheduler.settings, threads=cores, regions=0),
    )


def _implied(name: str, recipe: Recipe, document: Table) -> Component:
    table = replace(document, values={}, lines={})
    component = Component(name, name, table, recipe, recipe.defaults, (), {}, (), frozenset())
    return _with_implied_interfaces(component)


def _with_implied_interfaces(component: Component) -> Component:
    implied = {name for name, server in IMPLIED_SERVERS.items() if server == component.entry}
    implements = tuple(
        sorted((implied - _OPTIONAL_INTERFACES).union(component.settings.implements))
    )
    settings = replace(component.settings, implements=implements)
    return replace(component, name=component.entry, settings=settings)
