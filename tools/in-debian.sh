#!/bin/sh
# Runs a command in a Debian of its own, for hosts that are not Debian 12 or 13:
#
#     sudo tools/in-debian.sh make run
#
# That Debian is a chroot in $JANUS_DEBIAN, made on first use. It shares the network, /home and this
# checkout, at their usual paths. The command runs as the user who called sudo.
set -eu

root=${JANUS_DEBIAN:-/var/lib/janus-debian}
checkout=$(cd "$(dirname "$0")/.." && pwd -P)
here=$(pwd -P)

fail() {
    echo "in-debian: $*" >&2
    exit 2
}

[ $# -gt 0 ] || fail "usage: sudo $0 COMMAND [ARGUMENT]..."
[ "$(id -u)" = 0 ] || fail "a chroot needs root: sudo $0 $*"
case $here/ in
/home/* | "$checkout"/*) ;;
*) fail "Debian sees only /home and $checkout: run this from there" ;;
esac

if [ ! -e "$root/etc/janus-debian" ]; then
    [ -d "$root/debootstrap" ] || [ -z "$(ls -A "$root" 2>/dev/null)" ] ||
        fail "$root holds other files: name an empty folder in JANUS_DEBIAN"
    command -v debootstrap >/dev/null || fail "install your distribution's package debootstrap"
    debootstrap --force-check-gpg --variant=minbase --include=make trixie "$root" >&2 ||
        fail "debootstrap could not make $root; it needs Debian's archive keyring"
    echo "deb http://deb.debian.org/debian-security trixie-security main" \
        >>"$root/etc/apt/sources.list"
    touch "$root/etc/janus-debian"
fi

# Mounts end with their namespace, so none is left to be deleted along with the chroot.
if [ -z "${JANUS_HAS_NAMESPACE:-}" ]; then
    JANUS_HAS_NAMESPACE=1 exec unshare --mount sh "$0" "$@"
fi
unset JANUS_HAS_NAMESPACE

root=$(cd "$root" && pwd -P)
user=${SUDO_USER:-root}
groups=$(id -G "$user" | tr " " ,)
home=$(getent passwd "$user" | cut -d: -f6)
cp -L --remove-destination /etc/resolv.conf /etc/hosts "$root/etc/"
mount --bind "$root" "$root"
for folder in /dev /proc /sys /home "$checkout"; do
    mkdir -p "$root$folder"
    mount --rbind "$folder" "$root$folder"
done
# With a new root, unlike a plain chroot, tests may make namespaces of their own.
cd "$root"
pivot_root . mnt
export PATH=/usr/sbin:/usr/bin
hash -r
cd "$here"
umount --lazy /mnt

sh "$checkout/tools/setup.sh" --packages >&2
exec setpriv --reuid "${SUDO_UID:-0}" --regid "${SUDO_GID:-0}" --groups "$groups" \
    env HOME="$home" USER="$user" LOGNAME="$user" "$@"
