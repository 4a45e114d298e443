"""A component's params: the text that a spec hands it as its environment."""

import re
from pathlib import Path

from composer.paths import SOURCE_ROOT
from composer.spec.document.table import Table, kind_of
from composer.spec.problems import near_miss, quoted

MAX_PARAMS_BYTES = 64 << 10

_SCHEDULER_PARAMS = {"quantum_us": range(10, 60_000_000 + 1)}
_SHIPPED_PARAMS = {
    SOURCE_ROOT / "components" / name: keys
    for name, keys in {
        "aggregating-tenant": (),
        "chanmgr": ("ends_per_client",),
        "memcached": ("options", "connections", "admin"),
        "memcached-tenant": (),
        "metrics": (),
        "sntp": ("server", "interval"),
        "syslog": ("server", "protocol", "hostname"),
        "nicmgr": ("address", "gateway", "address6", "gateway6", "dns", "poll"),
    }.items()
}


def read_params(table: Table) -> dict[str, str]:
    pairs: list[tuple[str, object]] = []
    if isinstance(table.values.get("params"), list):
        for entry in table.tables("params"):
            entry.allow(["key", "value"])
            if "value" not in entry.values:
                entry.complain("value", '"value" is missing')
            elif (key := entry.require("key", str)) is not None:
                pairs.append((key, entry.values["value"]))
    else:
        pairs += table.table("params").values.items()
    params: dict[str, str] = {}
    for key, value in pairs:
        if problem := "is given twice" if key in params else _param_problem(key, value):
            table.complain("params", f"the param {quoted(key)} {problem}")
        else:
            params[key] = str(value).lower() if isinstance(value, bool) else str(value)
    if sum(len(f"{key}={value}\0".encode()) for key, value in params.items()) > MAX_PARAMS_BYTES:
        table.complain("params", f'"params" is larger than the limit of {MAX_PARAMS_BYTES >> 10}K')
    return params


def _param_problem(key: str, value: object) -> str | None:
    if not key or "=" in key or "\0" in key:
        return "needs a name that is not empty and holds no = or NUL"
    if key.startswith("janus."):
        return 'is reserved, like all that start with "janus."'
    if not isinstance(value, str | int | float):
        return f"must be a string, a number, true or false, not {kind_of(value)}"
    if isinstance(value, int) and value.bit_length() > 64:
        return "does not fit 64 bits; write it as a string"
    return "holds a NUL" if "\0" in str(value) else None


def check_shipped_params(table: Table, folder: Path, params: dict[str, str]) -> None:
    """A shipped component would never look at a param that it does not know."""
    known = _SHIPPED_PARAMS.get(folder)
    if known is None:
        return
    for key in (key for key in params if key not in known):
        hint = near_miss(key, known) or f"; it takes {', '.join(map(quoted, known)) or 'none'}"
        table.complain("params", f"{folder.name} has no param {quoted(key)}{hint}")


def check_scheduler_params(table: Table, params: dict[str, str]) -> None:
    """The shipped scheduler relies on this check, and makes none of its own."""
    for key, value in params.items():
        allowed = _SCHEDULER_PARAMS.get(key)
        if allowed is None:
            hint = near_miss(key, _SCHEDULER_PARAMS)
            table.complain("params", f"the scheduler has no param {quoted(key)}{hint}")
        elif not re.fullmatch(r"[0-9]{1,18}", value) or int(value) not in allowed:
            wanted = f"a whole number from {allowed[0]} to {allowed[-1]}"
            table.complain("params", f'the param "{key}" must be {wanted}')
