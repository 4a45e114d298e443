"""`janus bench`"""

from composer.bench.command import add_arguments, run

__all__ = ["add_arguments", "run"]

SUMMARY = "measure Janus beside Linux, as the paper's evaluation does"
EXAMPLES = ("janus bench", "janus bench call yield --json figures.json")
