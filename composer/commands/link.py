"""`janus link`"""

import argparse
from pathlib import Path

from composer.commands.common import add_spec, find_spec
from composer.image.loadable import link_for_template
from composer.terminal import say

SUMMARY = "build a folder into a program that a running system can create components from"
EXAMPLES = ("janus link system.toml plugin ./doubler -o doubler.elf",)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec(parser)
    parser.add_argument("template", metavar="TEMPLATE", help="one of the spec's [[templates]]")
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="a component's folder")
    parser.add_argument(
        "-o", dest="output", metavar="FILE", type=Path, required=True, help="write the program here"
    )


def run(options: argparse.Namespace) -> int:
    link_for_template(find_spec(options.spec), options.template, options.folder, options.output)
    say(options.output)
    return 0
