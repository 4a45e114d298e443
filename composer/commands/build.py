"""`janus build`"""

import argparse
from pathlib import Path

from composer.build import build_image
from composer.commands.common import add_spec, find_spec, say

SUMMARY = "build a spec into a boot image, and print the image's path"
EXAMPLES = ("janus build system.toml", "janus build hello -o hello.img")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec(parser)
    parser.add_argument(
        "-o", dest="output", metavar="IMAGE", type=Path, help="write the image here"
    )


def run(options: argparse.Namespace) -> int:
    say(build_image(find_spec(options.spec), options.output).image)
    return 0
