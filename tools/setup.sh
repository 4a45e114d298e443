#!/bin/sh
# Installs whatever is missing to build, run and test Janus, and leaves the tool at .venv/bin/janus.
# With --packages it installs only Debian's packages.
set -eu
cd "$(dirname "$0")/.."

PYTHON=/usr/bin/python3 # Debian's own: the one that python3-venv serves
ELSEWHERE="Janus needs Debian 12 or 13. On another Linux, run: sudo tools/in-debian.sh make setup"

say() {
    echo "setup: $*" >&2
}

fail() {
    say "$@"
    exit 2
}

missing_packages() {
    # shellcheck disable=SC2016
    installed=$(dpkg-query --show --showformat='${db:Status-Status}:${Package} ' "$@" 2>/dev/null) ||
        true
    for package; do
        case " $installed" in
        *" installed:$package "*) ;;
        *) printf ' %s' "$package" ;;
        esac
    done
}

install_packages() {
    say "installing system packages: $*"
    sudo=
    if [ "$(id -u)" != 0 ]; then
        command -v sudo >/dev/null ||
            fail "sudo is not installed; as root, run: apt-get install $*"
        say "using sudo for apt-get"
        sudo=sudo
    fi
    # One unreachable third-party repository should not stop an install from Debian's.
    $sudo apt-get update -qq || say "could not update every package list; trying with what there is"
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "$@" || fail "could not install: $*. $ELSEWHERE"
}

# A virtual environment holds absolute paths, so it goes stale when the checkout moves.
environment_stamp() {
    pwd -P
    cksum <pyproject.toml
}

install_environment() {
    "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "Janus needs Python 3.11 or later, and $PYTHON is $("$PYTHON" --version)"
    say "installing the janus command and its Python packages into .venv"
    if [ "$(head -n 1 .venv/stamp 2>/dev/null)" != "$(pwd -P)" ] || [ ! -x .venv/bin/python ]; then
        "$PYTHON" -m venv --clear .venv || fail "could not create .venv"
    fi
    .venv/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]' ||
        fail "pip could not install the Python packages; is PyPI reachable?"
    environment_stamp >.venv/stamp
}

command -v dpkg-query >/dev/null ||
    fail "this system has no dpkg. $ELSEWHERE"
[ "$(dpkg --print-architecture)" = amd64 ] && hosts=all || hosts='all|cross'
packages=$(sed -nE "s/^[a-z]+ +($hosts) +([^ ]+) .*/\2/p" composer/needs.txt)

# shellcheck disable=SC2086
missing=$(missing_packages $packages)
# shellcheck disable=SC2086
[ -z "$missing" ] || install_packages $missing
[ "${1:-}" != --packages ] || exit 0

if [ ! -x .venv/bin/janus ] || [ ! -x .venv/bin/python ] ||
    [ "$(cat .venv/stamp 2>/dev/null)" != "$(environment_stamp)" ]; then
    install_environment
fi
