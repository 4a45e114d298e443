"""`janus status`"""

import argparse

from composer.debug.status import show_status

SUMMARY = "show a running system's components, threads, CPU time, memory and packets"
EXAMPLES = (
    "janus status",
    "janus status memcached --threads --watch",
    "janus status --json",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "system",
        metavar="SYSTEM",
        nargs="?",
        help="its name, or the process id of its `janus run`; needed only if several run",
    )
    parser.add_argument("--threads", action="store_true", help="list the threads too")
    parser.add_argument("--json", action="store_true", help="print everything as one line of JSON")
    parser.add_argument(
        "--watch", action="store_true", help="show it again every second, until the system ends"
    )


def run(options: argparse.Namespace) -> int:
    return show_status(
        options.system, threads=options.threads, as_json=options.json, watch=options.watch
    )
