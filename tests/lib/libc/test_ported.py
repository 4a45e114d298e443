"""What servers that were written for Linux expect at their start: arguments, and a user."""

import json

import pytest

from composer.spec.command import MAX_NATIVE_WORDS
from tests.composer.projects import entry, refusal, write_project
from tests.support import run_system

MAIN = r"""
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>
extern char **environ;
int main(int count, char **words) {
    struct passwd *user = getpwuid(getuid());
    struct group *group = getgrgid(getgid());
    printf("is %s:%s\n", user ? user->pw_name : "?", group ? group->gr_name : "?");
    printf("has %d:", count);
    for (char **word = count > 9 ? words + count - 1 : words; *word; word++)
        printf(" <%s>", *word);
    for (char **variable = environ; *variable; variable++)
        printf(" {%s}", *variable);
    printf("\n");
    return setgid(getgid()) || setuid(getuid());
}"""
WORDS = ["web", "-c", "", "=", "a=b", "für zwei; $HOME"]
LONGEST = ["x" * 120] * (MAX_NATIVE_WORDS - 1) + ["last"]


def command(words):
    return f"command = {json.dumps(words, ensure_ascii=False)}"


@pytest.fixture(scope="module")
def console(tmp_path_factory):
    entries = (
        entry("web", "./app", command(WORDS) + '\ncount = 2\nparams = {a = "=c"}')
        + entry("long", "./app", command(LONGEST))
        + entry("own", "./app", 'files = {"/etc/passwd" = "./passwd"}')
    )
    files = {"app/main.c": MAIN, "passwd": "www:x:65534:65534::/:\n"}
    result = run_system(write_project(tmp_path_factory.mktemp("ported"), entries, files))
    assert result.status == 0
    return result.console


def test_the_command_is_argv_and_no_part_of_the_environment(console):
    words = " ".join(f"<{word}>" for word in WORDS)
    assert f"[web-0] has 6: {words} {{a==c}}\n" in console
    assert f"[web-1] has 6: {words} {{a==c}}\n" in console
    assert f"[long] has {MAX_NATIVE_WORDS}: <last>\n" in console
    assert "[own] has 1: <own>\n" in console


def test_the_components_user_and_group_have_names(console):
    assert "[web-0] is nobody:nogroup\n" in console
    assert "[own] is www:nogroup\n" in console


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-c", "x"], "must start with the program's name"),
        (["x"] * (MAX_NATIVE_WORDS + 1), "more than the limit of 1,024 words"),
        (["x", 80], "must be a string"),
    ],
)
def test_a_bad_command_is_refused(tmp_path, words, message):
    spec = write_project(tmp_path, entry("app", "./app", command(words)), {"app/main.c": MAIN})
    assert message in refusal(spec)
