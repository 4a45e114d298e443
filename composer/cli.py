"""The `janus` command: its parser, and how each way of ending becomes an exit status."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import Any

from composer.errors import JanusError
from composer.spec.problems import BadFiles
from composer.terminal import ERROR_STATUS, complain, remark

COMMANDS = (
    *("new", "check", "graph", "build", "link", "run", "exec"),
    *("status", "update", "bench", "scan", "doctor"),
)

_CLOSED_OUTPUT_STATUS = 128 + signal.SIGPIPE
_EXAMPLES = (
    "janus doctor",
    "janus new demo && janus run demo",
    "janus run memcached",
    "janus exec -- uname -a",
    "janus run --help",
)


def main() -> int:
    # Importing the other commands would slow this one's start.
    named = [name for name in sys.argv[1:2] if name in COMMANDS]
    failure = command_module("exec").FAILURE_STATUS if named == ["exec"] else ERROR_STATUS
    try:
        options = make_parser(named or COMMANDS).parse_args()
    except SystemExit as end:
        if end.code == ERROR_STATUS:
            return failure
        raise
    try:
        if sys.stdout is None:
            raise JanusError("standard output is closed")
        outcome: int = options.command(options)
        sys.stdout.flush()
        return outcome
    except BadFiles as error:
        remark("\n".join([*error.notes, str(error)]))
        remark(f"janus: {error.count} error{'s' * (error.count > 1)}")
    except JanusError as error:
        complain(error)
    except BrokenPipeError:
        _discard_output()
        return _CLOSED_OUTPUT_STATUS
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else error)
        _discard_output()
    return failure


def command_module(name: str) -> ModuleType:
    return import_module(f"composer.commands.{name}")


def make_parser(names: Sequence[str] = COMMANDS) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("janus", **_help("Builds and boots Janus systems.", _EXAMPLES))
    if names == COMMANDS:
        version = import_module("importlib.metadata").version("janus")
        parser.add_argument("--version", action="version", version=f"janus {version}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in names:
        module = command_module(name)
        details = _help(module.SUMMARY, module.EXAMPLES)
        command = commands.add_parser(name, help=module.SUMMARY, **details)
        command.set_defaults(command=module.run)
        module.add_arguments(command)
    return parser


def _help(description: str, examples: Sequence[str]) -> dict[str, Any]:
    return {
        "description": description,
        "epilog": "\n  ".join(["examples:", *examples]),
        "formatter_class": argparse.RawDescriptionHelpFormatter,
        "allow_abbrev": False,
    }


def _discard_output() -> None:
    """Keeps the interpreter's last flush from failing in the same way again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
