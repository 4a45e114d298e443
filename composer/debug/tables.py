"""A snapshot as text for people."""

from collections.abc import Callable, Sequence
from typing import Any

Row = dict[str, Any]

_PACKET_COLUMNS = {
    "RX": "received",
    "TX": "sent",
    "RX-DROP": "dropped_inbound",
    "TX-DROP": "dropped_outbound",
    "REFUSED": "refused",
}
_TEXT_COLUMNS = {"COMPONENT", "STATE", "CALLS", "INSTANCE", "COMMAND"}
_COMMAND_COLUMNS = 100


def as_text(snapshot: Row, with_threads: bool, height: int | None = None) -> str:
    """If `height` lines cannot hold it all, the busiest rows are kept."""
    load = " ".join(f"{core['cpu_percent']:.0f}%" for core in snapshot["cores"]) or "booting"
    lines = [
        f"{snapshot['name']} (process {snapshot['pid']}), up {_clock(snapshot['uptime_seconds'])}, "
        f"load by core: {load} (CPU figures are sampled)"
    ]
    if nic := snapshot["nic"]:
        lines.append(f"NIC: {nic['received']} frames received, {nic['sent']} sent")
    has_packets = any(each["packets"] for each in snapshot["components"])
    tables: list[tuple[list[Row], Callable[[Row], Row]]]
    tables = [(snapshot["components"], lambda each: _component(each, has_packets))]
    processes = [
        each | {"instance": component["name"]}
        for component in snapshot["components"]
        for each in component["processes"] or ()
    ]
    if processes:
        tables.append((processes, _process))
    if with_threads:
        tables.append((snapshot["threads"], _thread))
    for rows, cells in tables:
        # Each table has a blank line, a heading and perhaps a last line.
        room = len(rows) if height is None else max((height - 2) // len(tables) - 3, 1)
        shown = rows if len(rows) <= room else sorted(rows, key=_business, reverse=True)[:room]
        lines += ["", *_aligned([cells(row) for row in shown])]
        if len(shown) < len(rows):
            lines.append(f"and {len(rows) - len(shown)} less busy")
    return "\n".join(lines)


def _business(row: Row) -> tuple[float, float]:
    if "pid" in row:
        return row["state"] == "running", row["memory"]
    return row["cpu_percent"], row["cpu_seconds"]


def _component(row: Row, has_packets: bool) -> Row:
    packets = row["packets"] or {}
    return {
        "COMPONENT": row["name"],
        "STATE": row["state"],
        "THREADS": row["threads"],
        **_cpu(row),
        "MEMORY": _size(row["memory_used"]),
        "LIMIT": _size(row["memory_limit"]),
        "RESTARTS": row["restarts"],
        **{title: packets.get(key, "-") for title, key in _PACKET_COLUMNS.items() if has_packets},
    }


def _process(row: Row) -> Row:
    command = " ".join(row["command"]).strip() or f"[{row['name']}]"
    is_cut = len(command) > _COMMAND_COLUMNS
    shown = "".join(each if each.isprintable() else "?" for each in command[:_COMMAND_COLUMNS])
    return {
        "INSTANCE": row["instance"],
        "PID": row["pid"],
        "PARENT": row["parent"],
        "STATE": row["state"],
        "THREADS": row["threads"],
        "MEMORY": _size(row["memory"]),
        "COMMAND": shown + "..." * is_cut,
    }


def _thread(row: Row) -> Row:
    return {
        "THREAD": row["id"],
        "COMPONENT": row["component"],
        "CORE": row["core"],
        "STATE": row["state"],
        **_cpu(row),
        "CALLS": ">".join(row["calls"]) or "-",
    }


def _cpu(row: Row) -> Row:
    return {"CPU%": f"{row['cpu_percent']:.0f}", "TIME": _clock(row["cpu_seconds"])}


def _aligned(rows: Sequence[Row]) -> list[str]:
    if not rows:
        return []
    table = [{title: title for title in rows[0]}, *rows]
    widths = {title: max(len(str(row[title])) for row in table) for title in rows[0]}
    return [
        "  ".join(
            str(cell).ljust(widths[title]) if title in _TEXT_COLUMNS else f"{cell:>{widths[title]}}"
            for title, cell in row.items()
        ).rstrip()
        for row in table
    ]


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def _size(count: int) -> str:
    if count < 1 << 20:
        return f"{count >> 10}K"
    return f"{count / (1 << 20):.1f}M" if count < 1 << 30 else f"{count / (1 << 30):.1f}G"
