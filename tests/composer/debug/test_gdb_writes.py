"""The kernel does not zero a freed page that no CPU has touched, so gdb must leave a mark too."""

from tests.composer.debug.runs import PATIENCE, running
from tests.composer.projects import entry, write_project
from tests.support import run_janus

SPEC = f"""
{entry("server", "./server")}
{entry("client", "./client", 'deps = ["server"]', 'creates = ["made"]')}
[[templates]]
name = "made"
deps = ["server"]
"""
# It shows the server a page that it never touches, and then gets the same frame again.
REUSE = """
#include <interfaces/adder.h>
#include <interfaces/system.h>
#include <janus/self.h>
#include <stdio.h>
static void reuse_a_page(void)
{
    const uint64_t page = janus_self.base + HEAP_AREA + (1UL << 30);
    uint64_t sum;
    system_map(page, 2);
    adder_add(page, 0, &sum);
    system_unmap(page, 1);
    system_map(page, 1);
    printf("finds %lu\\n", *(volatile uint64_t *)page);
}
"""
CREATOR = """
#include <interfaces/control.h>
#include <janus/programs.h>
extern const char file[], file_end[];
int main(void)
{
    struct janus_refusal refusal;
    uint32_t made;
    uint8_t status;
    reuse_a_page();
    long program = janus_load_program("made", file, file_end - file, &refusal);
    return control_create_from(program, &made) || control_await_gone(made, JANUS_FOREVER, &status);
}
"""


def test_a_write_to_an_untouched_page_is_gone_when_the_page_is_used_again(tmp_path):
    """gdb has symbols for the client, and none for what that creates."""
    program = tmp_path / "made.elf"
    files = {
        "made/main.c": f"{REUSE}#include <stdlib.h>\nint main(void) {{ reuse_a_page(); exit(0); }}",
        "client/main.c": REUSE + CREATOR,
        "client/component.toml": 'libraries = ["programs"]',
        "client/file.s": ".section .rodata\n.global file, file_end\n"
        f'file: .incbin "{program}"\nfile_end:\n',
    }
    spec = write_project(tmp_path, SPEC, files)
    linked = run_janus("link", spec, "made", tmp_path / "made", "-o", program)
    assert linked.returncode == 0, linked.stderr
    scribble = ["continue", "set variable *(long *)a = 77", "output *(long *)a"]
    with running(tmp_path, spec, "--gdb-port=0") as run:
        outputs = run.gdb("break serve_adder_add", *scribble, *scribble, "delete", "continue")
        assert run.process.wait(PATIENCE) == 0
    assert (outputs[3], outputs[6]) == ("77", "77")
    assert "[client] finds 0" in run.output and "[made] finds 0" in run.output
