"""`janus scan`"""

import argparse

from binscan import MAX_HITS, NotElfError, scan_file
from composer.terminal import ERROR_STATUS, FOUND_STATUS, complain, say

SUMMARY = "look for bytes that could change protection rights; exit 1 on a hit"
EXAMPLES = ("janus scan program.elf",)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="an x86-64 ELF program or object")


def run(options: argparse.Namespace) -> int:
    status = 0
    for file in options.files:
        try:
            hits = scan_file(file)
        except NotElfError as error:
            complain(error)
            status = ERROR_STATUS
            continue
        for hit in hits:
            say(f"{file}: {hit}")
        if len(hits) == MAX_HITS:
            say(f"{file}: stopped after {MAX_HITS} hits")
        if hits:
            status = max(status, FOUND_STATUS)
        else:
            say(f"{file}: clean")
    return status
