"""`janus exec`"""

import argparse
import os

from composer.commands.common import cores, seconds
from composer.commands.executing import Order, execute

SUMMARY = "run one Linux command in a fresh instance, and exit with its status"
EXAMPLES = (
    "janus exec -- uname -a",
    "janus exec --package bash -- bash",
    "janus exec --package python3 --file report.py:/report.py -- python3 /report.py < in > out",
    "janus exec --oci ./layout:latest --strace -- ls /",
)
# Lower ones are too likely to be the command's own.
FAILURE_STATUS = 125


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "janus exec [--package NAME]... [--file HOST:GUEST]... [FLAG]... -- COMMAND..."
    root = parser.add_mutually_exclusive_group()
    root.add_argument(
        "--package",
        metavar="NAME",
        action="append",
        default=[],
        help="install a Debian package, with all that it needs; may be repeated",
    )
    root.add_argument("--oci", metavar="FOLDER[:TAG]", help="start from an image in an OCI layout")
    parser.add_argument(
        "--file",
        metavar="HOST:GUEST",
        type=_file,
        action="append",
        default=[],
        help="copy a file or folder to that whole path in the instance; may be repeated",
    )
    parser.add_argument(
        "--env",
        metavar="NAME[=VALUE]",
        type=_variable,
        action="append",
        default=[],
        help="set a variable, or pass ours on; may be repeated",
    )
    parser.add_argument("--workdir", metavar="FOLDER", help="start in this folder of the instance")
    parser.add_argument(
        "--memory", metavar="SIZE", help="the instance's memory (default: 4G, or half the host's)"
    )
    parser.add_argument(
        "--cores", metavar="N", type=cores, default=1, help="the instance's cores (default: 1)"
    )
    parser.add_argument(
        "--no-mpk", action="store_true", help="isolate with page tables, and call by the kernel"
    )
    parser.add_argument(
        "--timeout", metavar="SECONDS", type=seconds, help="stop this long after boot, with 124"
    )
    parser.add_argument("--strace", action="store_true", help="show system calls on standard error")
    parser.add_argument(
        "words", metavar="COMMAND", nargs=argparse.REMAINDER, help="a program and its arguments"
    )


def run(options: argparse.Namespace) -> int:
    return execute(
        Order(
            command=options.words[options.words[:1] == ["--"] :],
            packages=options.package,
            image=options.oci,
            files=options.file,
            variables={name: value for name, value in options.env if value is not None},
            folder=options.workdir,
            memory=options.memory,
            cores=options.cores,
            mpk=not options.no_mpk,
            timeout=options.timeout,
            strace=options.strace,
        )
    )


def _file(text: str) -> tuple[str, str]:
    host, _, guest = text.rpartition(":/")
    if not host:
        raise argparse.ArgumentTypeError(f"{text!r} is not HOST:GUEST, as in ./tool:/bin/tool")
    return host, f"/{guest}"


def _variable(text: str) -> tuple[str, str | None]:
    name, sign, value = text.partition("=")
    if not name or name.startswith("janus."):
        raise argparse.ArgumentTypeError(f'{text!r} needs a name, which cannot start with "janus."')
    return name, value if sign else os.environ.get(name)
