"""`janus bench`: its arguments, and the order in which it measures."""

import argparse
from pathlib import Path

from composer.bench import booted, catalog
from composer.bench.results import JANUS, NO_MPK, as_json
from composer.errors import JanusError
from composer.files import write_atomically
from composer.problems import near_miss, quoted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", metavar="NAME", nargs="*", help="a benchmark (default: all)")
    parser.add_argument("--json", metavar="FILE", type=Path, help="write the figures here too")
    parser.add_argument(
        "--system",
        action="append",
        choices=(JANUS, NO_MPK),
        help="measure only this system; may be repeated",
    )


def run(options: argparse.Namespace) -> int:
    names = options.names or catalog.NAMES
    for name in names:
        if name not in catalog.NAMES:
            raise JanusError(f"unknown benchmark {quoted(name)}{near_miss(name, catalog.NAMES)}")
    results = []
    for spec in catalog.specs_for(names):
        for system in options.system or (JANUS, NO_MPK):
            for each in booted.run_spec(spec, system == JANUS):
                if each.name in names:
                    results.append(each)
                    print(*vars(each).values(), flush=True)
    if options.json:
        write_atomically(options.json, as_json(results).encode())
    return 0
