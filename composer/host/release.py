"""The Debian release whose packages Janus builds: the host's own, if Janus is ported to it."""

import platform

_PORTED = ("bookworm", "trixie")


def _host() -> dict[str, str]:
    try:
        return platform.freedesktop_os_release()
    except OSError:
        return {}


HOST_NAME = _host().get("PRETTY_NAME", "an unknown system")
IS_SUPPORTED = _host().get("VERSION_CODENAME") in _PORTED
# Elsewhere the oldest, since its programs need the oldest C library.
RELEASE = _host()["VERSION_CODENAME"] if IS_SUPPORTED else _PORTED[0]
