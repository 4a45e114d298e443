"""`janus build`"""

import argparse
from pathlib import Path

from composer.commands.common import add_spec, find_spec
from composer.image.assemble import build_image
from composer.image.iso import build_iso
from composer.terminal import say

SUMMARY = "build a spec into a boot image, and print the image's path"
EXAMPLES = (
    "janus build system.toml",
    "janus build hello -o hello.img",
    "janus build memcached --iso -o janus.iso",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec(parser)
    parser.add_argument(
        "--iso", action="store_true", help="add a boot loader, for a CD or USB disk, BIOS or UEFI"
    )
    parser.add_argument(
        "-o", dest="output", metavar="IMAGE", type=Path, help="write the image here"
    )


def run(options: argparse.Namespace) -> int:
    spec = find_spec(options.spec)
    say(build_iso(spec, options.output) if options.iso else build_image(spec, options.output).image)
    return 0
