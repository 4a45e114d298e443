"""Rewrites C so that any one operand of any condition can be forced true or false at run time."""

import os
import re
import subprocess
from dataclasses import dataclass

# Read once, from the environment. Mutant 2n makes operand n false, and 2n + 1 makes it true.
PRELUDE = """
#ifndef OPERAND
#include <stdlib.h>
#include <sys/resource.h>
static int mutant;
__attribute__((constructor)) static void choose_mutant(void)
{
    mutant = atoi(getenv("MUTANT"));
    setrlimit(RLIMIT_CPU, &(struct rlimit){5, 5}); /* some mutants loop for ever */
}
#define OPERAND(n, value) (mutant >> 1 == n ? mutant & 1 : !!(value))
#endif
"""

_TOKEN = re.compile(r"/\*.*?\*/|\"[^\"]*\"|&&|\|\||[=!<>&|+-]=|\w+|\S", re.DOTALL)
_LOGIC = {"&&", "||"}
_SEPARATORS = {";", ",", "=", "|=", "?", ":", "return", "{", "}", *_LOGIC}


@dataclass(frozen=True)
class Operand:
    start: int
    end: int
    text: str


def operands(source):
    """Of `if`, `?:`, `&&` and `||`. They may nest."""
    found = []
    # For each open bracket: where its current operand starts, and the token before that.
    levels = [(0, ";")]
    previous = ""
    for token in _TOKEN.finditer(source):
        word = token[0]
        if word in "([":
            levels.append((token.end(), "if" if previous == "if" else word))
        elif word in _SEPARATORS or word in ")]":
            start, before = levels.pop()
            if before == "if" or before in _LOGIC or word in _LOGIC or word == "?":
                text = " ".join(source[start : token.start()].split())
                found.append(Operand(start, token.start(), text))
            if word not in ")]":
                levels.append((token.end(), word))
        previous = word
    return found


def instrument(source, found, first_number):
    insertions = []
    for number, operand in enumerate(found, first_number):
        insertions += [(operand.start, f" OPERAND({number}, "), (operand.end, ")")]
    for place, text in sorted(insertions, reverse=True):
        source = source[:place] + text + source[place:]
    return PRELUDE + source


def make_optional(source, function, step, number):
    """Mutant 2 * number leaves out that function's statement that starts with `step`."""
    start = re.search(rf"^\w.*\b{function}\(", source, re.MULTILINE).end()
    place = source.index(f" {step}", start, source.index("\n}", start))
    return f"{source[:place]} if (OPERAND({number}, 1)){source[place:]}"


def passes(program, mutant, *case):
    environment = {**os.environ, "MUTANT": str(mutant), "ASAN_OPTIONS": "symbolize=0"}
    done = subprocess.run([program, *case], env=environment, capture_output=True, timeout=300)
    return done.returncode == 0
