"""The shipped services for operators: what their entries need, and the params that follow."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from composer.paths import SOURCE_ROOT
from composer.spec.document.table import Table
from composer.spec.forwards import MAX_PORT
from composer.spec.network import Destination, Port
from composer.spec.problems import quoted

_GRANTS = {"sntp": "clock", "syslog": "console", "metrics": "status"}
_USUAL_PORTS = {"sntp": 123, "syslog": 514}
_INTERVALS = range(15, 131072 + 1)
_SERVER = re.compile(r"(?:[\w.-]{1,253}|\[[0-9a-fA-F:.]{2,45}\])(?::([0-9]{1,5}))?", re.ASCII)


def service_params(
    table: Table,
    folder: Path,
    params: dict[str, str],
    grants: Collection[str],
    ports: Sequence[Port],
    connect: Sequence[Destination],
) -> dict[str, str]:
    """The params that a component of that folder runs with. The services rely on these checks."""
    service = folder.name
    if folder.parent != SOURCE_ROOT / "components" or service not in _GRANTS:
        return params
    if _GRANTS[service] not in grants:
        table.complain("grants", f'{service} needs grants = ["{_GRANTS[service]}"]')
    _check_values(table, params)
    if service != "metrics":
        return params | {"server": ",".join(_servers(table, service, params, connect))}
    if len(ports) != 1:
        table.complain("ports", "metrics needs one port to listen on, as in ports = [9100]")
        return params
    return params | {"janus.port": str(ports[0].inner)}


def _check_values(table: Table, params: dict[str, str]) -> None:
    interval = params.get("interval", str(_INTERVALS[0]))
    if not re.fullmatch(r"[0-9]{1,18}", interval) or int(interval) not in _INTERVALS:
        wanted = f"a whole number of seconds from {_INTERVALS[0]} to {_INTERVALS[-1]}"
        table.complain("params", f'the param "interval" must be {wanted}')
    if params.get("protocol", "udp") not in ("udp", "tcp"):
        table.complain("params", 'the param "protocol" must be "udp" or "tcp"')
    if not re.fullmatch(r"[!-~]{1,255}", params.get("hostname", "-")):
        wanted = "from 1 to 255 printable ASCII characters, and no space"
        table.complain("params", f'the param "hostname" must have {wanted}')


def _servers(
    table: Table, service: str, params: dict[str, str], connect: Sequence[Destination]
) -> list[str]:
    """Those of the param, or else each single machine or component that it may connect to."""
    if "server" in params:
        servers = [each.strip() for each in params["server"].split(",")]
    else:
        servers = [server for each in connect if (server := _as_server(each))]
    key = "params" if "server" in params else "connect"
    for server in servers:
        match = _SERVER.fullmatch(server)
        if not match or not 1 <= int(match[1] or 1) <= MAX_PORT:
            table.complain(key, f'the server {quoted(server)} must be "HOST" or "HOST:PORT"')
    if not servers or not connect:
        example = f'connect = ["192.0.2.7:{_USUAL_PORTS[service]}"]'
        table.complain("connect", f"{service} needs a server that it may reach, as in {example}")
    elif service == "syslog" and len(servers) > 1:
        table.complain(key, f"syslog sends to one server, not {len(servers)}")
    return servers


def _as_server(destination: Destination) -> str | None:
    host, network = destination.name, destination.network
    if network and network.num_addresses == 1:
        host = f"[{network[0]}]" if network.version == 6 else str(network[0])
    return f"{host}:{destination.port}" if host and destination.port else host
