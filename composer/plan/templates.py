"""Checks that each template has one creator, and that its components stay strangers."""

from composer.plan.keyspaces import keeps_keyspaces
from composer.spec.entries import Component
from composer.spec.problems import near_miss, quoted


def check_templates(components: dict[str, Component]) -> None:
    templates = {each.entry: each for each in components.values() if each.is_template}
    creators: dict[str, Component] = {}
    for creator in {each.entry: each for each in components.values() if each.creates}.values():
        if creator.name not in (creator.entry, f"{creator.entry}-0"):
            problem = f'"{creator.entry}" has replicas, but a template can have only one creator'
            creator.table.complain("creates", problem)
        for name in creator.creates:
            if name not in templates:
                problem = f"there is no template {quoted(name)}{near_miss(name, templates)}"
                creator.table.complain("creates", problem, name)
            elif creators.setdefault(name, creator) is not creator:
                problem = f'"{creators[name].entry}" creates "{name}" already'
                creator.table.complain("creates", problem, name)
    for name, template in templates.items():
        if name not in creators:
            problem = f'nothing creates "{name}": give one component creates = ["{name}"]'
            template.table.complain("name", problem)
        _check_keyspace(template, components)


def _check_keyspace(template: Component, components: dict[str, Component]) -> None:
    """A private keyspace goes by id, and would pass from a deleted component to the next."""
    for dep in template.deps:
        server = components.get(dep.server)
        if server and keeps_keyspaces(server) and not template.keyspace:
            template.table.complain(
                "deps",
                f'components made from "{template.entry}" cannot have keys of their own in '
                f'"{dep.server}": name the keyspace that they all share, with keyspace = "NAME"',
                dep.server,
            )
