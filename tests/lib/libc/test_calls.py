"""Every system call in musl's source gives the true answer or an error."""

import errno
import re

import pytest
from elftools.elf.elffile import ELFFile

from composer.build import musl
from composer.host.sources import unpacked_source
from tests.support import ROOT, build, run_system, variant

SPEC = "tests/lib/libc/calls.toml"
CHECKS = re.findall(r"RUN\((\w+)\);", (ROOT / "tests/lib/libc/calls/answers.c").read_text())

# The calls that are served, by the component here that checks their area. All others must fail.
SERVED = {
    "basics": "clock_gettime clock_nanosleep exit_group fstat getrandom lseek nanosleep poll read"
    " readv select write writev",
    "calls": "clock_settime close get_robust_list getcpu getegid geteuid getgid getgroups getpgid"
    " getpid getresgid getresuid getsid getuid ioctl mlock mlockall munlock munlockall prlimit64"
    " sched_getaffinity setgid setregid setresgid setresuid setreuid setuid umask uname",
    "memory": "brk madvise mincore mmap mprotect mremap msync munmap",
    "signals": "clock_getres getitimer getppid getrusage kill pause ppoll pselect6 rt_sigaction"
    " rt_sigpending rt_sigprocmask rt_sigqueueinfo rt_sigsuspend rt_sigtimedwait setitimer"
    " sigaltstack timer_create timer_delete timer_getoverrun timer_gettime timer_settime times"
    " tkill",
    "threads": "exit futex gettid sched_yield set_tid_address",
    "urgency": "sched_get_priority_max sched_get_priority_min sched_getparam sched_getscheduler"
    " sched_setparam sched_setscheduler",
}
# tests/lib/posix checks these.
LAYER = re.findall(r"\bX\((\w+)\)", (ROOT / "lib/posix/call_list.h").read_text())
SERVED_CALLS = {*LAYER, *(name for names in SERVED.values() for name in names.split())}
ERRORS = dict.fromkeys(["wait4", "waitid"], errno.ECHILD)

# Calls that always fail, and why it does no harm where musl does not look at the result.
UNCHECKED = {
    "only in or for a child, which it could not have got": "setsid wait4",
    "it fails in any case, and looks at errno": "execve",
    "only once the newer call has failed with ENOSYS": "getrlimit gettimeofday",
    "only in the start-up code that the port replaces": "set_thread_area",
}


@pytest.fixture(scope="module")
def source():
    return unpacked_source("musl")


@pytest.fixture(scope="module")
def numbers(source):
    """Of all the calls that musl's source names and x86-64 has."""
    table = (source / "arch/x86_64/bits/syscall.h.in").read_text()
    known = {name: int(number) for name, number in re.findall(r"__NR_(\w+)\s+(\d+)", table)}
    text = "".join(path.read_text(errors="replace") for path in source.glob("src/*/*.[ch]"))
    return {
        name: known[name]
        for name in re.findall(r"(?:\bSYS_|socketcall(?:_cp)?\()(\w+)", text)
        if name in known
    }


@pytest.fixture(scope="module")
def console(numbers, tmp_path_factory, mpk):
    refused = " ".join(str(numbers[name]) for name in numbers if name not in SERVED_CALLS)
    changes = {"threads = 5": f'threads = 5\nparams = {{refused = "{refused}"}}'}
    return run_system(variant(SPEC, tmp_path_factory.mktemp("calls"), changes), mpk=mpk).console


def test_every_other_call_fails_and_writes_nothing(numbers, console):
    assert len(numbers) > 250 and set(numbers) >= SERVED_CALLS - set(LAYER)
    answers = dict(re.findall(r"call (\d+) gives (.*)", console))
    refused = [name for name in numbers if name not in SERVED_CALLS]
    assert {name: answers.get(str(numbers[name])) for name in refused} == {
        name: f"-1, errno {ERRORS.get(name, errno.ENOSYS)}" for name in refused
    }


@pytest.mark.parametrize("check", CHECKS)
def test_answer_is_true(console, check):
    assert f"[calls] passed {check}\n" in console


def test_no_wrapper_hides_a_failure(source, numbers, tmp_path):
    """A call as a statement of its own, or one whose raw result is returned, is unchecked."""
    statement = r"(?:^\s+|\) |else )(?:(?:__)?syscall(?:_cp)?\(SYS_(\w+)|(?:__l?)?(\w+)\()"
    pattern = re.compile(rf"{statement}|return __syscall(?:_cp)?\(SYS_(\w+)", re.MULTILINE)
    unchecked = {
        "".join(found): path.name
        for path in musl.prepare(source, tmp_path).sources
        if path.is_relative_to(source)
        for found in pattern.findall(path.read_text(errors="replace"))
    }
    harmless = {name for names in UNCHECKED.values() for name in names.split()}
    assert unchecked["times"] == "times.c" and unchecked["uname"] == "getdomainname.c"
    failing = {name: file for name, file in unchecked.items() if name in numbers}
    if (source / "VERSION").read_text().strip() != "1.2.3":
        # A macro hides wait4 from the pattern, and a call of clone is on a line of its own.
        harmless ^= {"wait4", "clone"}
    assert set(failing) - SERVED_CALLS == harmless, failing


def test_programs_link_only_what_they_use():
    optional = {f"janus_linux_{group}_call" for group in ("process", "signal", "timer")}
    optional |= {"janus_cpu_time", "janus_post_signal", "janus_upcall_entry", "posix_call_read"}

    def linked(program):
        with program.open("rb") as file:
            symbols = ELFFile(file).get_section_by_name(".symtab").iter_symbols()
            return optional & {each.name for each in symbols if each["st_shndx"] != "SHN_UNDEF"}

    assert linked(build(SPEC).programs["calls"]) == optional
    assert linked(build("composer-specs/hello.toml").programs["hello"]) == set()


@pytest.mark.parametrize(
    ("body", "kept", "dropped"),
    [
        ("pipe((int[2]){0})", "pipe", "open socket poll epoll_ctl"),
        ("poll(0, 0, 0)", "poll", "pipe open socket"),
        ('!fopen("x", "r")', "open", "socket poll mkdir rename"),
    ],
)
def test_a_program_links_only_its_calls_on_descriptors(tmp_path, body, kept, dropped):
    (tmp_path / "app").mkdir()
    headers = "".join(f"#include <{name}.h>\n" for name in ("poll", "stdio", "unistd"))
    (tmp_path / "app/main.c").write_text(f"{headers}int main(void) {{ return {body}; }}\n")
    (tmp_path / "system.toml").write_text('[[components]]\nname = "app"\nimg = "./app"\n')
    with build(tmp_path / "system.toml").programs["app"].open("rb") as file:
        names = {each.name for each in ELFFile(file).get_section_by_name(".symtab").iter_symbols()}
    assert f"posix_call_{kept}" in names and "posix_inet_create" not in names
    assert not names & {f"posix_call_{name}" for name in dropped.split()}
