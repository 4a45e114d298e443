"""The `janus` command: its arguments, and how each way of ending becomes an exit status."""

import argparse
import os
import re
import signal
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from binscan import MAX_HITS, NotElfError, scan_file
from composer.bench import command as bench_command
from composer.build import build_image
from composer.errors import JanusError
from composer.qemu_network import DEFAULT_NIC, NIC_MODELS, Forward
from composer.run import run_spec

_HIT_STATUS = 1
_ERROR_STATUS = 2
_CLOSED_OUTPUT_STATUS = 128 + signal.SIGPIPE
_MAX_CORES = 64
_MAX_TIMEOUT_SECONDS = 10**8

_EXAMPLES = """examples:
  janus run composer-specs/hello.toml
  janus run composer-specs/memcached.toml --publish 21211:11211
  janus build composer-specs/hello.toml -o hello.img
  janus scan program.elf"""


def main() -> int:
    options = _parser().parse_args()
    try:
        if sys.stdout is None:
            raise JanusError("standard output is closed")
        status: int = options.command(options)
        sys.stdout.flush()
        return status
    except JanusError as error:
        _complain(error)
    except BrokenPipeError:
        _discard_output()
        return _CLOSED_OUTPUT_STATUS
    except OSError as error:
        _complain(f"{error.filename}: {error.strerror}" if error.filename else error)
        _discard_output()
    return _ERROR_STATUS


def _build(options: argparse.Namespace) -> int:
    _say(build_image(options.spec, options.output).image)
    return 0


def _run(options: argparse.Namespace) -> int:
    return run_spec(
        options.spec,
        cores=options.cores,
        mpk=not options.no_mpk,
        publish=options.publish,
        timeout=options.timeout,
        trace=options.trace,
        nic=options.nic,
    )


def _scan(options: argparse.Namespace) -> int:
    status = 0
    for file in options.files:
        try:
            hits = scan_file(file)
        except NotElfError as error:
            _complain(error)
            status = _ERROR_STATUS
            continue
        for hit in hits:
            _say(f"{file}: {hit}")
        if len(hits) == MAX_HITS:
            _say(f"{file}: stopped after {MAX_HITS} hits")
        if hits:
            status = max(status, _HIT_STATUS)
        else:
            _say(f"{file}: clean")
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="janus",
        description="Builds and boots Janus systems.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"janus {version('janus')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    build = command("build", "build a spec into a boot image, and print the image's path")
    build.set_defaults(command=_build)
    build.add_argument("spec", metavar="SPEC", type=Path, help="the system's TOML file")
    build.add_argument("-o", dest="output", metavar="IMAGE", type=Path, help="write the image here")

    run = command("run", "build a spec, boot it in QEMU, and exit with the system's status")
    run.set_defaults(command=_run)
    run.add_argument("spec", metavar="SPEC", type=Path, help="the system's TOML file")
    run.add_argument(
        "--cores", metavar="N", type=_cores, help="the machine's cores (default: the spec's)"
    )
    run.add_argument(
        "--no-mpk", action="store_true", help="isolate with page tables, and call by the kernel"
    )
    run.add_argument(
        "--nic",
        metavar="MODEL",
        choices=NIC_MODELS,
        default=DEFAULT_NIC,
        help=f"the machine's NIC: {', '.join(NIC_MODELS)} (default: {DEFAULT_NIC})",
    )
    run.add_argument(
        "--publish",
        metavar="HOST:GUEST",
        type=_forward,
        action="append",
        default=[],
        help="forward a TCP and UDP port of 127.0.0.1, in place of the spec's; may be repeated",
    )
    run.add_argument(
        "--timeout", metavar="SECONDS", type=_seconds, help="stop this long after boot, with 124"
    )
    run.add_argument(
        "--trace", metavar="FILE", type=Path, help="write switches, wake-ups and calls for Perfetto"
    )

    bench = command("bench", "measure Janus beside Linux, as the paper's evaluation does")
    bench.set_defaults(command=bench_command.run)
    bench_command.add_arguments(bench)

    scan = command("scan", "look for bytes that could change protection rights; exit 1 on a hit")
    scan.set_defaults(command=_scan)
    scan.add_argument("files", metavar="FILE", nargs="+", help="an x86-64 ELF program or object")
    return parser


def _cores(text: str) -> int:
    if re.fullmatch(r"[0-9]{1,9}", text) and 1 <= int(text) <= _MAX_CORES:
        return int(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to {_MAX_CORES}")


def _forward(text: str) -> Forward:
    ports = re.fullmatch(r"([0-9]{1,5}):([0-9]{1,5})", text)
    if ports and all(1 <= int(port) <= 65535 for port in ports.groups()):
        return int(ports[1]), int(ports[2])
    raise argparse.ArgumentTypeError(f"{text!r} is not HOST:GUEST, two ports from 1 to 65535")


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= _MAX_TIMEOUT_SECONDS:
            return float(text)
    raise argparse.ArgumentTypeError(
        f"{text!r} is not a number of seconds above 0 and up to {_MAX_TIMEOUT_SECONDS}"
    )


def _say(text: object) -> None:
    """Prints a line as bytes, since a file's name need not be valid in the output's encoding."""
    line = f"{text}\n"
    try:
        encoded = os.fsencode(line)
    except UnicodeEncodeError:
        encoded = line.encode(errors="surrogateescape")
    sys.stdout.buffer.write(encoded)
    sys.stdout.buffer.flush()


def _complain(cause: object) -> None:
    with suppress(OSError):
        print(f"janus: error: {cause}", file=sys.stderr)


def _discard_output() -> None:
    """Keeps the interpreter's last flush from failing in the same way again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
