"""Why a call or a rendezvous goes by the kernel, as the constructor and the scheduler decide."""

from composer.plan.system import System
from composer.spec.entries import CONSTRUCTOR, SCHEDULER
from composer.spec.linux import is_flat


def why_call_by_kernel(system: System, client: str, server: str) -> str | None:
    """None if it goes by gate."""
    above_client, above_server = _spaces_from(system, client), _spaces_from(system, server)
    if above_server[0] in above_client:
        return None
    if CONSTRUCTOR in (client, server):
        return "the constructor has an address space of its own"
    for role, name in (("server", server), ("caller", client)):
        if is_flat(system.components[name].recipe):
            return f"the {role} is a Linux instance, so it is alone in a space without gates"
        if not system.components[name].is_scanned:
            return f"the {role} has scan = false, so it is alone in a space without gates"
    if above_client[0] in above_server:
        return "the server's space is split from the caller's, and gates lead only the other way"
    if shared := next((space for space in above_client if space in above_server), None):
        name = system.placement.spaces[shared].name
        return f"their spaces are separate splits of {name}, which do not see each other"
    return "their address spaces are unrelated: neither is split from the other"


def why_rendezvous_by_kernel(system: System, client: str, server: str) -> str | None:
    """For the two components' first threads."""
    for role, name in (("caller", client), ("server", server)):
        if why_call_by_kernel(system, name, SCHEDULER):
            return f"the {role} reaches the scheduler only by the kernel"
    if system.placement.space_of[client] != system.placement.space_of[server]:
        return "switching between their threads changes the page table"
    if len({system.components[name].scheduling.main_core for name in (client, server)}) > 1:
        return "they start on different cores, and waking another core takes an interrupt"
    return None


def _spaces_from(system: System, name: str) -> list[int]:
    """The component's space, and then those that it was split from."""
    spaces = [system.placement.space_of[name]]
    while (parent := system.placement.spaces[spaces[-1]].parent) is not None:
        spaces.append(parent)
    return spaces
