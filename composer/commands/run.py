"""`janus run`"""

import argparse
import re
from pathlib import Path

from composer.commands.common import add_spec, cores, find_spec, seconds
from composer.commands.running import run_spec
from composer.debug.gdb.port import DEFAULT_PORT
from composer.errors import JanusError
from composer.run.qemu.network import DEFAULT_NIC, NIC_MODELS
from composer.spec.forwards import Forward, parse_forwards

SUMMARY = "build a spec, boot it in QEMU, and exit with the system's status"
EXAMPLES = (
    "janus run system.toml",
    "janus run memcached --publish 21211:11211",
    "janus run hello --no-mpk --timeout 10 --trace hello.json",
    "janus run hello --icount",
    "janus run hello --gdb",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec(parser)
    parser.add_argument(
        "--cores", metavar="N", type=cores, help="the machine's cores (default: the spec's)"
    )
    parser.add_argument(
        "--no-mpk", action="store_true", help="isolate with page tables, and call by the kernel"
    )
    parser.add_argument(
        "--icount",
        action="store_true",
        help="count instructions as nanoseconds, so that measured times repeat",
    )
    parser.add_argument(
        "--nic",
        metavar="MODEL",
        choices=NIC_MODELS,
        default=DEFAULT_NIC,
        help=f"the machine's NIC: {', '.join(NIC_MODELS)} (default: {DEFAULT_NIC})",
    )
    parser.add_argument(
        "--iommu", action="store_true", help="give the machine an IOMMU, to confine the NIC's DMA"
    )
    parser.add_argument(
        "--publish",
        metavar="HOST:GUEST",
        type=_forwards,
        action="extend",
        default=[],
        help="forward a TCP and UDP port of 127.0.0.1, or a range (8000-8009:80-89), in place of "
        "the spec's; may be repeated",
    )
    parser.add_argument(
        "--timeout", metavar="SECONDS", type=seconds, help="stop this long after boot, with 124"
    )
    parser.add_argument(
        "--trace", metavar="FILE", type=Path, help="write switches, wake-ups and calls for Perfetto"
    )
    parser.add_argument(
        "--strace", action="store_true", help="show the system calls of Linux instances"
    )
    parser.add_argument(
        "--gdb", action="store_true", help="wait for gdb, and print the command that attaches it"
    )
    parser.add_argument(
        "--gdb-port",
        metavar="PORT",
        type=_port,
        help=f"the same on this port of 127.0.0.1 (default: {DEFAULT_PORT}; 0 for any free one)",
    )


def run(options: argparse.Namespace) -> int:
    return run_spec(
        find_spec(options.spec),
        cores=options.cores,
        mpk=not options.no_mpk,
        publish=options.publish,
        timeout=options.timeout,
        trace=options.trace,
        nic=options.nic,
        iommu=options.iommu,
        strace=options.strace,
        icount=options.icount,
        gdb_port=DEFAULT_PORT if options.gdb and options.gdb_port is None else options.gdb_port,
    )


def _forwards(text: str) -> list[Forward]:
    try:
        return parse_forwards(text)
    except JanusError as error:
        raise argparse.ArgumentTypeError(f"cannot publish {text!r}: {error}") from error


def _port(text: str) -> int:
    if re.fullmatch(r"[0-9]{1,5}", text) and int(text) <= 65535:
        return int(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
