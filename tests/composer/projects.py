"""Small projects in a temporary folder."""

import pytest

from composer.errors import JanusError
from composer.plan.system import read_system

MAIN = "int main(void) { return 0; }\n"
ADDER = {
    "server/adder.idl": "add(a: u64, b: u64) -> (sum: u64)\nunused()\n",
    "server/component.toml": 'implements = ["adder"]\n',
    "server/serve.c": """
        #include <interfaces/adder.h>
        long serve_adder_add(uint64_t a, uint64_t b, uint64_t *sum) { *sum = a + b; return 0; }
        long serve_adder_unused(void) { return 0; }
    """,
    "client/main.c": """
        #include <interfaces/adder.h>
        int main(void) { uint64_t sum = 0; return adder_add(2, 3, &sum) != 0 || sum != 5; }
    """,
}


def entry(name, img="./app", *lines):
    """Three lines, and then `lines`."""
    return "\n".join(["[[components]]", f'name = "{name}"', f'img = "{img}"', *lines, ""])


def space(name, components, parent=None):
    lines = ["[[address_spaces]]", f'name = "{name}"', f"components = {components!r}"]
    return "\n".join(lines + ([f'parent = "{parent}"'] if parent else []) + [""])


def write_project(folder, spec, files=None):
    """Returns the spec's path. ./app, ./client and ./server exist unless `files` replace them."""
    for name, content in {"app/main.c": MAIN, **ADDER, **(files or {}), "s.toml": spec}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / "s.toml"


def refusal(spec, action=read_system):
    """The error's message, with paths counted from the spec's folder."""
    with pytest.raises(JanusError) as caught:
        action(spec)
    return str(caught.value).replace(f"{spec.parent}/", "")
