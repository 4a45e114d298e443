"""Finds bytes in x86-64 ELF files that could change protection rights if they were executed."""

from binscan.elf import NotElfError
from binscan.features import Features, program_features
from binscan.scan import MAX_HITS, Hit, scan_file

__all__ = ["MAX_HITS", "Features", "Hit", "NotElfError", "program_features", "scan_file"]
