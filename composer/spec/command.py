"""An entry's `command`: the words that its program gets as `argv`."""

from composer.paths import SOURCE_ROOT
from composer.spec.document.table import Table, kind_of
from composer.spec.recipe import Recipe

MAX_COMMAND_BYTES = 128 << 10
MAX_NATIVE_WORDS = 1024  # their list lies on the stack of main


def read_command(table: Table) -> tuple[str, ...]:
    """Empty beside a reported problem."""
    words = table.require("command", list)
    if words is None:
        return ()
    if wrong := [word for word in words if not isinstance(word, str)]:
        problem = f'each of "command" must be a string, not {kind_of(wrong[0])}'
    elif not words or not words[0]:
        problem = '"command" must start with a program, as in ["/bin/hello", "world"]'
    elif any("\0" in word for word in words):
        problem = '"command" holds a NUL'
    elif sum(len(word.encode()) + 1 for word in words) > MAX_COMMAND_BYTES:
        problem = f'"command" is larger than the limit of {MAX_COMMAND_BYTES >> 10}K'
    else:
        return tuple(words)
    table.complain("command", problem)
    return ()


def read_native_command(table: Table, recipe: Recipe | None) -> tuple[str, ...]:
    """Empty if the component is to get only its name."""
    if "command" not in table.values or not (words := read_command(table)):
        return ()
    if recipe and recipe.folder.parent == SOURCE_ROOT / "components":
        problem = f'{recipe.folder.name} is shipped, and takes no "command"'
    elif len(words) > MAX_NATIVE_WORDS:
        problem = f'"command" has more than the limit of {MAX_NATIVE_WORDS:,} words'
    elif words[0].startswith("-"):
        problem = '"command" must start with the program\'s name, as in ["server", "-v"]'
    else:
        return words
    table.complain("command", problem)
    return ()


def command_params(words: tuple[str, ...]) -> list[tuple[str, str]]:
    """lib/libc/start.c takes the params that have no name for the arguments."""
    return [("", word) for word in words]
