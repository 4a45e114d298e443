"""Completes Linux instances with what their first program is started with."""

from dataclasses import replace

from composer.plan.pools import thread_bytes
from composer.plan.system import System
from composer.spec.entries import Component

_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def with_instances(system: System) -> System:
    components = dict(system.components)
    instances = [each for each in components.values() if each.linux]
    costs = thread_bytes(system) if instances else {}
    for each in instances:
        memory = each.settings.memory + (each.settings.threads or 0) * costs[each.name]
        components[each.name] = replace(
            _with_start(each), settings=replace(each.settings, memory=memory)
        )
    return replace(system, components=components)


def _with_start(component: Component) -> Component:
    assert component.linux
    defaults = {"PATH": _DEFAULT_PATH, "HOME": "/root", "HOSTNAME": component.name}
    cores = sorted(set(component.scheduling.cores))
    settings = {
        "janus.memory": str(component.settings.memory),
        "janus.cores": ",".join(map(str, cores)),
    }
    params = defaults | component.params | settings
    return replace(component, command=component.linux.command, params=params)
