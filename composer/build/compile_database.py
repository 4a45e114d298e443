"""Keeps the compile_commands.json beside a spec up to date, for editors."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from composer.errors import JanusError
from composer.files import write_if_changed
from composer.paths import SOURCE_ROOT

NAME = "compile_commands.json"

_OUR_FLAG = "-ftls-model=local-exec"


def refresh(spec: Path, commands: Mapping[Path, list[str]]) -> None:
    """Only if the file is there and holds nothing but our entries. Other specs' entries stay."""
    folder = spec.parent.resolve()
    # A read-only project still builds.
    with suppress(OSError, JanusError):
        if (entries := _our_entries(folder / NAME)) is None:
            return
        is_inside_janus = folder.is_relative_to(SOURCE_ROOT)
        for file, arguments in commands.items():
            if not file.is_relative_to(SOURCE_ROOT) or (is_inside_janus and folder in file.parents):
                entry = {"directory": str(folder), "file": str(file), "arguments": arguments}
                entries[str(file)] = entry
        current = [entries[file] for file in sorted(entries) if os.path.exists(file)]
        write_if_changed(
            (folder / NAME).resolve(), json.dumps(current, indent=2, ensure_ascii=False) + "\n"
        )


def _our_entries(path: Path) -> dict[str, Any] | None:
    if not path.is_file():
        return None
    try:
        entries = json.loads(path.read_text("utf-8", "surrogateescape").strip() or "[]")
        if isinstance(entries, list) and all(_OUR_FLAG in each["arguments"] for each in entries):
            return {str(entry["file"]): entry for entry in entries}
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    return None
