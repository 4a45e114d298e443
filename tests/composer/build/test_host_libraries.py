"""Flags that were written for Linux, and Debian's archives and headers, bring in no glibc."""

import subprocess

import pytest

from composer.host.toolchain import AR, GCC
from composer.image.assemble import build_programs
from composer.plan.system import read_system
from tests.composer.projects import entry, refusal, space, write_project
from tests.support import run_system

HOST = "/usr/lib/x86_64-linux-gnu"
KIN = [f"-l{name}" for name in ("m", "c", "pthread", "rt", "dl", "util", "crypt", "resolv", "xnet")]
MUSL_ONLY = """
#include <math.h>
#include <stdio.h>
#ifdef __GLIBC__
#error
#endif
"""
ZLIB = f"""{MUSL_ONLY}
#include <string.h>
#include <zlib.h>
int main(void) {{
    volatile double two = 2;
    return sin(two) != 0.90929742682568171 || crc32(0, (Bytef *)"123456789", 9) != 0xcbf43926;
}}"""
OTHERS = f"""{MUSL_ONLY}
#include <expat.h>
#include <openssl/sha.h>
#include <stdint.h>
uint32_t arc4random(void), arc4random_uniform(uint32_t);
int main(void) {{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    unsigned seen = 0;
    for (int i = 0; i < 1000; i++)
        seen |= 1u << arc4random_uniform(5);
    printf("seen %u %u\\n", seen, arc4random_uniform(0));
    printf("xml %d", XML_Parse(XML_ParserCreate(NULL), "<a/>", 4, 1));
    printf(" %d\\n", XML_Parse(XML_ParserCreate(NULL), "<a></b>", 7, 1));
    if (SHA256((unsigned char *)"abc", 3, digest))
        printf("sha %02x%02x%02x\\n", digest[0], digest[1], digest[2]);
}}"""


def project(folder, settings, main=ZLIB):
    return write_project(folder, entry("app"), {"app/main.c": main, "app/component.toml": settings})


def test_linux_flags_and_headers_work(tmp_path):
    ways = [
        f'include = ["/usr/include"]\nldflags = {[*KIN, "-pthread", "-lz"]}',
        f'cflags = ["-I/usr/include"]\nldflags = {[f"-L{HOST}", "-lz", *KIN]}',
        f'cflags = ["-isystem", "/usr/include"]\nldflags = {["-L", HOST, "-lz", "-l", "m"]}',
        'libraries = ["../sums"]',
    ]
    files = {
        "sums/library.toml": 'include = ["/usr/include"]\nldflags = ["-lz", "-lm"]',
        "sums/sums.c": ZLIB.replace("main", "sums"),
    }
    for index, way in enumerate(ways):
        files |= {f"app{index}/main.c": ZLIB, f"app{index}/component.toml": way}
    files["app3/main.c"] = "int sums(void); int main(void) { return sums(); }"
    entries = "".join(entry(f"app{index}", f"./app{index}") for index in range(len(ways)))
    assert run_system(write_project(tmp_path, entries, files)).status == 0


def test_debians_expat_and_openssl_work(tmp_path):
    flags = ["-lexpat", "-lcrypto", "-lz", "-lzstd"]  # Debian 13's OpenSSL needs the last two
    settings = f'include = ["/usr/include"]\nldflags = {flags}\nmemory = "16M"'
    spec = project(tmp_path, settings, OTHERS)
    # OpenSSL keeps tables among its code, and some of their bytes look like such instructions.
    spec.write_text(entry("app", "./app", "scan = false") + space("alone", ["app"]))
    console = run_system(spec, cpu="max").console
    assert "[app] seen 31 0\n[app] xml 1 0\n[app] sha ba7816\n" in console


GLIBCS_NAMES = """
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#define TOP "1000000000000000000000000000000000000000000000000000000000000000"
long __isoc23_strtol(const char *, char **, int);
unsigned long __isoc23_strtoull(const char *, char **, int);
int __isoc23_sscanf(const char *, const char *, ...);
long __sysconf(int);
const char *gnu_get_libc_version(void);
int by_symbol(int, void *) __asm__("fstat64");
int main(void) {
    struct stat64 status;
    off64_t number;
    char *end;
    assert(by_symbol(1, &status) == 0 && by_symbol(99, &status) == -1 && errno == EBADF);
    assert(__isoc23_strtol(" -0b101x", &end, 0) == -5 && *end == 'x');
    assert(__isoc23_strtol("0b2", &end, 2) == 0 && *end == 'b');
    assert(__isoc23_strtol("0b1", NULL, 16) == 0xb1 && __isoc23_strtol("-12", NULL, 10) == -12);
    assert(__isoc23_strtol("-0B" TOP, NULL, 2) == LONG_MIN && errno == EBADF);
    assert(__isoc23_strtoull("-0b1", NULL, 0) == ULONG_MAX && errno == EBADF);
    assert(__isoc23_strtol("0b" TOP, NULL, 2) == LONG_MAX && errno == ERANGE);
    errno = 0;
    assert(__isoc23_strtoull("-0b1" TOP, NULL, 0) == ULONG_MAX && errno == ERANGE);
    assert(__isoc23_sscanf("42", "%ld", &number) == 1 && number == 42);
    assert(__sysconf(75) == PTHREAD_STACK_MIN && strverscmp(gnu_get_libc_version(), "2.21") > 0);
}"""


def test_glibcs_names_for_large_files_and_for_c23_work(tmp_path):
    assert run_system(project(tmp_path, "", GLIBCS_NAMES)).status == 0


def test_a_projects_own_archive_may_have_such_a_name(tmp_path):
    spec = project(tmp_path, 'ldflags = ["-L..", "-lutil"]', "int f(); int main() { return f(); }")
    (tmp_path / "f.c").write_text("int f(void) { return 7; }")
    for command in ([GCC, "-c", "f.c"], [AR, "rc", "libutil.a", "f.o"]):
        subprocess.run(command, cwd=tmp_path, check=True)
    assert run_system(spec).status == 7


@pytest.mark.parametrize("key", ["libraries", "ldflags"])
@pytest.mark.parametrize("name", ["libc.a", "libm.a"])
def test_glibc_by_its_path_is_refused(tmp_path, key, name):
    message = refusal(project(tmp_path, f'{key} = ["{HOST}/{name}"]'))
    assert message.startswith(f"app/component.toml:1: {HOST}/{name} is part of the host's glibc")


def test_glibc_behind_a_linker_flag_is_refused(tmp_path):
    spec = project(tmp_path, f'ldflags = ["-Wl,{HOST}/libresolv.a"]', "int main() { return 0; }")
    assert "libresolv.a is part of the host's glibc" in refusal(spec, build_programs)


def test_a_missing_header_that_the_host_has_gets_a_hint(tmp_path):
    message = refusal(project(tmp_path, ""), build_programs)
    assert message.endswith('for the host\'s <zlib.h>, add "/usr/include" to "include"')


@pytest.mark.parametrize("key", ["cflags", "ldflags"])
def test_another_long_double_is_never_taken_in_silence(tmp_path, capsys, key):
    message = refusal(project(tmp_path, f'{key} = ["-mlong-double-128"]'))
    assert message.startswith("app/component.toml:1: -mlong-double-128 is refused")
    system = read_system(project(tmp_path, f'{key} = ["-mlong-double-64"]'))
    assert getattr(system.components["app"].recipe, key) == ()
    assert "component.toml:1: warning: -mlong-double-64 is ignored" in capsys.readouterr().err
