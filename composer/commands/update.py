"""`janus update`"""

import argparse

from composer.commands.common import seconds
from composer.debug.update.asking import update
from composer.terminal import say

SUMMARY = "rebuild one component of a running system, and swap its program"
EXAMPLES = (
    "janus update demo server",
    "janus update memcached tenant",
    "janus update dense tenant-7 --timeout 10",
)

_PATIENCE_SECONDS = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "system", metavar="SYSTEM", help="its name, or the process id of its `janus run`"
    )
    parser.add_argument(
        "component", metavar="COMPONENT", help="an entry of the spec, or one of its replicas"
    )
    parser.add_argument(
        "--timeout",
        metavar="SECONDS",
        type=seconds,
        default=_PATIENCE_SECONDS,
        help="go back to the earlier program unless the new one is ready by then "
        f"(default: {_PATIENCE_SECONDS})",
    )


def run(options: argparse.Namespace) -> int:
    for name, has_started in update(options.system, options.component, options.timeout):
        say(
            f"{name} runs the new program"
            if has_started
            else f"{name} will start with the new program"
        )
    return 0
