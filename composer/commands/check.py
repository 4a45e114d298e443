"""`janus check`"""

import argparse

from composer.build.check.findings import check_spec
from composer.commands.common import add_spec, find_spec
from composer.terminal import remark, say

SUMMARY = "report all that is wrong with a spec and its interfaces, without building"
EXAMPLES = ("janus check system.toml", "janus check my-project")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec(parser)


def run(options: argparse.Namespace) -> int:
    spec = find_spec(options.spec)
    for note in check_spec(spec).notes:
        remark(note)
    say(f"{spec}: ok")
    return 0
