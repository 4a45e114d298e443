"""Makes a whole, checked system of a spec: implied components, order, and placement."""

import graphlib
from dataclasses import dataclass, replace
from pathlib import Path

from composer.catalog import SHIPPED_INTERFACES, Catalog
from composer.document import Table, read_document
from composer.errors import JanusError
from composer.layout import Layout, system_layout
from composer.paths import SOURCE_ROOT
from composer.placement import Placement, place_as_listed, place_automatically, place_unscanned
from composer.problems import Problems, near_miss, quoted
from composer.quotas import with_quotas
from composer.recipe import Recipe, Recipes
from composer.scheduling import SCHEDULING_KEYS, SHIPPED_SCHEDULER, with_policy
from composer.settings import Limits, read_limits
from composer.spec import CONSTRUCTOR, SCHEDULER, Component, read_components, read_publish

IMPLIED_SERVERS = {
    "system": CONSTRUCTOR,
    "device": CONSTRUCTOR,
    "control": CONSTRUCTOR,
    "sched": SCHEDULER,
    "sched_wait": SCHEDULER,
    "sched_admin": SCHEDULER,
    "l4ipc": SCHEDULER,
}
_OPTIONAL_INTERFACES = {"l4ipc"}
_NOT_FOR_SCHEDULER = {
    "count",
    "deps",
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
    publish: list[tuple[int, int]]
    dispatch: str
    cores: int
    catalog: Catalog
    layout: Layout
    runtime: Recipe
    freestanding: Recipe
    patina: Recipe
    notes: list[str]

    def ids(self) -> dict[str, int]:
        """A component's id is its place in the plan."""
        return {name: id for id, name in enumerate(self.components, self.layout["CONSTRUCTOR_ID"])}


def read_system(path: Path) -> System:
    """Raises one error that lists all the problems found."""
    problems = Problems()
    catalog = Catalog()
    catalog.add_folders([SHIPPED_INTERFACES], problems)
    problems.raise_if_any()
    document = read_document(path, problems)
    layout = system_layout()
    limits = read_limits(layout, catalog)
    recipes = Recipes(limits, problems)

    document.allow(["system", "components", "address_spaces"])
    system = document.table("system")
    system.allow(["description", "publish", "dispatch", "cores", "policy"])
    system.get("description", str)
    publish = read_publish(system)
    dispatch = system.choice("dispatch", ("protected", "direct"))
    components = _collect(document, recipes, limits)
    cores = _count_cores(system, components, limits)
    components[SCHEDULER] = _complete_scheduler(components[SCHEDULER], system, cores)
    components = with_quotas(components, limits)
    folders = [each.recipe.folder for each in components.values() if each.recipe]
    catalog.add_folders([(path.parent / "interfaces").resolve(), *folders], problems)
    for component in {each.entry: each for each in components.values()}.values():
        _check_implements(component, catalog)
        _check_deps(component, components)
        _check_ipc(component, components)
    _check_network(components)
    components = _servers_first(components)
    if spaces := document.tables("address_spaces"):
        placement = place_as_listed(spaces, components, limits.keys, layout["CONSTRUCTOR_KEY"])
    else:
        scanned = (each for each in components.values() if each.is_scanned)
        servers = {each.name: [dep.server for dep in each.deps] for each in scanned}
        placement = place_automatically(servers, limits.keys, layout["CONSTRUCTOR_KEY"])
    place_unscanned(placement, components)
    runtime, freestanding = (
        replace(recipes.library(name), libc=False) for name in ("runtime", "freestanding")
    )
    patina = recipes.library("patina")
    problems.raise_if_any()
    return System(
        components,
        placement,
        publish,
        dispatch,
        cores,
        catalog,
        layout,
        runtime,
        freestanding,
        patina,
        problems.notes,
    )


def _collect(document: Table, recipes: Recipes, limits: Limits) -> dict[str, Component]:
    if not document.values.get("components"):
        document.complain("", "the spec has no components: add [[components]] with name and img")
    implied = {CONSTRUCTOR: SOURCE_ROOT / CONSTRUCTOR, SCHEDULER: SHIPPED_SCHEDULER}
    components = {
        name: _implied(name, recipes.component(implied[name]), document) for name in implied
    }
    taken: dict[str, Table] = {}
    for table in document.tables("components"):
        for component in read_components(table, recipes, limits):
            for name in (component.entry, component.name):
                if taken.setdefault(name, table) is not table:
                    table.complain("name", f'the name "{name}" is taken, at {taken[name].where()}')
            if component.entry == CONSTRUCTOR:
                table.complain("name", "the constructor is implied, and a spec cannot list it")
            elif component.entry == SCHEDULER:
                for key in sorted(table.values.keys() & _NOT_FOR_SCHEDULER):
                    table.complain(key, f'the scheduler cannot have "{key}"')
                scheduler = replace(component, deps=(), is_scanned=True)
                components[SCHEDULER] = _with_implied_interfaces(scheduler)
            else:
                components.setdefault(component.name, component)
        if len(components) > limits.components:
            raise JanusError(
                f"{table.where('count')}: too many components: the limit is "
                f"{limits.components}, with the constructor and the scheduler"
            )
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


def _check_implements(component: Component, catalog: Catalog) -> None:
    for name in component.settings.implements:
        if name not in catalog.files:
            problem = f"there is no interface {quoted(name)}{near_miss(name, catalog.files)}"
        elif IMPLIED_SERVERS.get(name, component.name) != component.name:
            problem = f'only the component "{IMPLIED_SERVERS[name]}" can implement "{name}"'
        else:
            continue
        component.table.complain("implements", problem)


def _why_unknown(name: str, components: dict[str, Component]) -> str:
    if any(each.entry == name for each in components.values()):
        return f'{quoted(name)} has replicas: depend on one, such as "{name}-0"'
    return f"there is no component {quoted(name)}{near_miss(name, components)}"


def _check_ipc(client: Component, components: dict[str, Component]) -> None:
    for name in client.scheduling.ipc:
        if name not in components:
            client.table.complain("ipc", _why_unknown(name, components))
        elif name in (CONSTRUCTOR, SCHEDULER):
            client.table.complain("ipc", f'"{name}" takes no rendezvous')


def _check_deps(client: Component, components: dict[str, Component]) -> None:
    for dep in client.deps:
        name = quoted(dep.server)
        server = components.get(dep.server)
        if server is None:
            problem = _why_unknown(dep.server, components)
        elif server.recipe is None:
            continue
        elif not (offered := server.settings.implements):
            problem = f'{name} implements no interface: give it "implements"'
        elif dep.interface is not None and dep.interface not in offered:
            hint = near_miss(dep.interface, offered)
            problem = f"{name} does not implement {quoted(dep.interface)}{hint}"
        else:
            continue
        client.table.complain("deps", problem)


def _check_network(components: dict[str, Component]) -> None:
    holders = [each for each in components.values() if "nic" in each.grants]
    if len(holders) > 1:
        holders[1].table.complain("grants", f'"nic" is already granted to "{holders[0].name}"')
    owners: dict[int, str] = {}
    for component in components.values():
        if component.ports and not holders:
            component.table.complain("ports", '"ports" needs a component with grants = ["nic"]')
        for port in component.ports:
            if port in owners:
                problem = f'port {port} is already granted to "{owners[port]}"'
                component.table.complain("ports", problem)
            owners.setdefault(port, component.name)


def _servers_first(components: dict[str, Component]) -> dict[str, Component]:
    """The spec's order, except that servers move ahead of their first client."""
    servers = {
        name: [dep.server for dep in each.deps if dep.server in components]
        for name, each in components.items()
    }
    try:
        graphlib.TopologicalSorter(servers).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        components[cycle[0]].table.complain("deps", f"deps form a cycle: {' -> '.join(cycle)}")
        return components
    ordered: dict[str, Component] = {}
    pending = list(reversed(components))
    while pending:
        if waiting := [name for name in servers[pending[-1]] if name not in ordered]:
            pending += reversed(waiting)
        else:
            name = pending.pop()
            ordered[name] = components[name]
    return ordered
