"""Exports, which return by an instruction of their own, under a server's own compiler flags."""

from tests.composer.projects import entry, write_project
from tests.support import run_system

# Such a function has a copy of its return address below a realigned stack.
REALIGNED = {
    "server/component.toml": """
        implements = ["adder"]
        cflags = ["-flto"]
        ldflags = ["-flto", "-g0"]
    """,
    "server/serve.c": """
        #include <interfaces/adder.h>
        static _Thread_local volatile uint64_t calls;
        __attribute__((noipa)) static uint64_t total(char *line, long a, long b, long c, long d,
                                                     long e, long f)
        {
            return (uintptr_t)line % 256 + a + b + c + d + e + f;
        }
        __attribute__((always_inline)) inline
        long serve_adder_add(uint64_t a, uint64_t b, uint64_t *sum)
        {
            _Alignas(256) char line[256];
            *sum = total(line, a, b, 0, 0, 0, calls++);
            return 0;
        }
        long serve_adder_unused(void) { return 0; }
    """,
}


def test_a_server_with_a_realigned_stack_and_its_own_tls_returns(tmp_path, mpk):
    spec = entry("server", "./server") + entry("client", "./client", 'deps = ["server"]')
    result = run_system(write_project(tmp_path, spec, REALIGNED), mpk=mpk)
    assert result.status == 0 and "fault" not in result.console
