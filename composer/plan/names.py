"""The addresses by which tenants know one another, and the files that tell them."""

from ipaddress import IPv4Address

from composer.plan.system import System
from composer.spec.entries import Component

# As in components/nicmgr/net/wire/address.h.
_TENANTS = IPv4Address("240.0.0.0")
DNS_ADDRESS = IPv4Address("240.1.0.53")


def tenant_address(id: int) -> IPv4Address:
    return _TENANTS + id


def name_files(system: System, component: Component) -> dict[str, str]:
    """Its /etc/hosts and /etc/resolv.conf, which are the same for all replicas of an entry."""
    hosts = ["127.0.0.1 localhost", "::1 localhost"]
    names = dict.fromkeys(each.name for each in component.connect if each.name)
    if component.name == component.entry and component.name not in names:
        hosts.append(f"127.0.0.1 {component.name}")
    for name in names:
        for member, id in system.members[name].items():
            hosts.append(f"{tenant_address(id)} {member}" + f" {name}" * (name != member))
    resolver = [f"nameserver {DNS_ADDRESS}"]
    if not any(each.is_dns for each in component.connect):
        # musl would ignore the refusal of its query, and wait five seconds for an answer.
        resolver.append("options timeout:0")
    return {"/etc/hosts": "\n".join(hosts) + "\n", "/etc/resolv.conf": "\n".join(resolver) + "\n"}
