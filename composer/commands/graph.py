"""`janus graph`"""

import argparse
from pathlib import Path

from composer.commands.common import add_spec, find_spec
from composer.files import check_output, write_atomically
from composer.graph.model import make_picture
from composer.graph.svg import as_svg
from composer.graph.text import as_text
from composer.plan.system import read_system
from composer.terminal import say

SUMMARY = "show address spaces, keys, and which calls go by gate or by the kernel"
EXAMPLES = ("janus graph memcached", "janus graph system.toml --svg system.svg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec(parser)
    parser.add_argument("--svg", metavar="FILE", type=Path, help="draw it in this file too")


def run(options: argparse.Namespace) -> int:
    spec = find_spec(options.spec)
    picture = make_picture(read_system(spec))
    if options.svg:
        check_output(options.svg, spec)
        write_atomically(options.svg.resolve(), as_svg(picture).encode())
    say(as_text(picture))
    return 0
