"""Fetches third-party code as Debian source packages, without root."""

import re
import sys
import tempfile
from pathlib import Path

from composer import toolchain
from composer.errors import JanusError
from composer.paths import cache_dir

# The upstream versions that our port layers are written for: those of RELEASE.
SERIES = {"musl": "1.2", "dpdk": "22.11", "memcached": "1.6", "lwip": "2.1"}
RELEASE = "bookworm"

_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_PUBLIC_ARCHIVES = [
    ("http://deb.debian.org/debian/", RELEASE),
    ("http://deb.debian.org/debian-security/", f"{RELEASE}-security"),
]


def unpacked_source(package: str) -> Path:
    """The package's folder in the cache, fetched on first use. The caller holds the lock."""
    folder = cache_dir() / "sources" / f"{package}-{SERIES[package]}"
    if not folder.is_dir():
        toolchain.require("apt-get", "dpkg-source")
        if not _KEYRING.exists():
            raise JanusError(f"{_KEYRING} is missing: install the package debian-archive-keyring")
        print(f"janus: fetching Debian's source of {package}", file=sys.stderr, flush=True)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".fetch-") as scratch:
            _fetch(package, Path(scratch)).rename(folder)
    return folder


def debian_archives(targets: str) -> list[tuple[str, str]]:
    """The (address, suite) pairs for RELEASE among apt's index targets, or else Debian's own."""
    archives: dict[tuple[str, str], None] = {}
    for stanza in targets.split("\n\n"):
        fields = dict(re.findall(r"^([\w-]+): (.*)$", stanza, re.MULTILINE))
        # Origin and Codename are known only once apt has fetched its lists.
        suite = fields.get("Codename", fields.get("Release", ""))
        if (
            suite in (RELEASE, f"{RELEASE}-updates", f"{RELEASE}-security")
            and fields.get("Component") == "main"
            and fields.get("Origin", "Debian") == "Debian"
        ):
            archives[fields["Repo-URI"], suite] = None
    return list(archives) if any(suite == RELEASE for _, suite in archives) else _PUBLIC_ARCHIVES


def check_version(package: str, description: str) -> None:
    """`description` is the text of a .dsc file."""
    found = re.search(r"^Version: (?:\d+:)?(\S+)", description, re.MULTILINE)
    version = found[1] if found else "of no known version"
    if not re.match(rf"{re.escape(SERIES[package])}\D", version):
        raise JanusError(f"Janus needs {package} {SERIES[package]}, but apt offers {version}")


def _fetch(package: str, scratch: Path) -> Path:
    targets = toolchain.run(["apt-get", "indextargets"]).stdout
    if not targets.strip():
        targets = toolchain.run(["apt-get", "indextargets", "--no-release-info"]).stdout
    # Only what Debian signed is accepted, whichever repositories were picked.
    (scratch / "sources.list").write_text(
        "".join(
            f"deb-src [signed-by={_KEYRING}] {address} {suite} main\n"
            for address, suite in debian_archives(targets)
        )
    )
    for name in ("parts", "lists/partial", "cache"):
        (scratch / name).mkdir(parents=True)
    apt = [
        "apt-get",
        *("-o", f"Dir::Etc::SourceList={scratch}/sources.list"),
        *("-o", f"Dir::Etc::SourceParts={scratch}/parts"),
        *("-o", f"Dir::State::Lists={scratch}/lists"),
        *("-o", f"Dir::Cache={scratch}/cache"),
        *("-o", "Acquire::Retries=2", "-o", "Acquire::http::Timeout=30"),
    ]
    # One archive may fail while another has the package, so only the download decides.
    update = toolchain.run([*apt, "update"], scratch)
    download = toolchain.run([*apt, "source", "--download-only", "--only-source", package], scratch)
    description = next(scratch.glob("*.dsc"), None)
    if download.returncode or not description:
        complaints = re.findall(r"^[EW]: .*", update.stderr + download.stderr, re.MULTILINE)
        heading = f"cannot fetch Debian's source of {package}; is the network up? apt says:"
        raise JanusError("\n".join([heading, *complaints[:6]]))
    check_version(package, description.read_text(errors="replace"))
    unpack = toolchain.run(["dpkg-source", "-x", description.name, "unpacked"], scratch)
    if unpack.returncode:
        raise JanusError(f"cannot unpack {description.name}: {unpack.stderr.strip()}")
    return scratch / "unpacked"
