"""Downloads from Debian's archive, without root and without touching the host's own apt state."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from composer.errors import JanusError
from composer.files import write_if_changed
from composer.host import toolchain
from composer.host.release import RELEASE

_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


class PrivateApt:
    """An apt whose lists and downloads go to `folder`. `kind` is "deb" or "deb-src"."""

    def __init__(
        self,
        folder: Path,
        kind: str,
        architecture: str = "amd64",
        release: str = RELEASE,
        *,
        updates: bool = True,
    ) -> None:
        toolchain.require("apt-get")
        if not _KEYRING.exists():
            raise JanusError(f"{_KEYRING} is missing: install the package debian-archive-keyring")
        targets = toolchain.run(["apt-get", "indextargets"]).stdout
        if not targets.strip():
            targets = toolchain.run(["apt-get", "indextargets", "--no-release-info"]).stdout
        # Only what Debian signed is accepted, whichever repositories were picked.
        write_if_changed(
            folder / "sources.list",
            "".join(
                f"{kind} [signed-by={_KEYRING}] {address} {suite} main\n"
                for address, suite in debian_archives(targets, release)
            ),
        )
        for name in ("parts", "lists/partial", "cache/archives/partial"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        write_if_changed(folder / "status", "")
        self._folder = folder
        self._options = [
            *("-o", f"Dir::Etc::SourceList={folder}/sources.list"),
            *("-o", f"Dir::Etc::SourceParts={folder}/parts"),
            *("-o", f"Dir::State::Lists={folder}/lists"),
            *("-o", f"Dir::State::status={folder}/status"),
            *("-o", f"Dir::Cache={folder}/cache"),
            *("-o", "Dir::Cache::pkgcache=pkgcache.bin", "-o", "Dir::Cache::archives=archives"),
            *("-o", f"Dir::State::extended_states={folder}/extended_states"),
            *("-o", "Dir::Log::Planner=/dev/null"),
            *("-o", "pkgCacheGen::ForceEssential=,"),  # apt would count itself as essential
            *("-o", f"APT::Architecture={architecture}"),
            *("-o", f"APT::Architectures={architecture}"),
            *("-o", "Acquire::Retries=2", "-o", "Acquire::http::Timeout=30"),
        ]
        # One archive may fail while another has the package, so only a download decides.
        said = self.run(["update"]).stderr if updates else ""
        self.update_errors: list[str] = re.findall(r"(?m)^(?:E: |W: (?!Download is perf)).*", said)

    def run(
        self, arguments: Sequence[str], program: str = "apt-get"
    ) -> subprocess.CompletedProcess[str]:
        return toolchain.run([program, *self._options, *arguments], self._folder)

    def get(self, arguments: Sequence[str], what: str) -> str:
        """Runs apt-get and returns its output. `what` names the goal in an error."""
        result = self.run(arguments)
        if result.returncode:
            raise self.failure(what, result.stderr)
        return result.stdout

    def failure(self, what: str, errors: str = "") -> JanusError:
        complaints = self.update_errors + re.findall(r"(?m)^[EW]: .*", errors)
        heading = f"cannot fetch {what}; is the network up? apt says:"
        return JanusError("\n".join([heading, *complaints[:6]]))


def debian_archives(targets: str, release: str) -> list[tuple[str, str]]:
    """The (address, suite) pairs for a release among apt's index targets, or else Debian's own."""
    archives: dict[tuple[str, str], None] = {}
    for stanza in targets.split("\n\n"):
        fields = dict(re.findall(r"^([\w-]+): (.*)$", stanza, re.MULTILINE))
        # Origin and Codename are known only once apt has fetched its lists.
        suite = fields.get("Codename", fields.get("Release", ""))
        if (
            suite in (release, f"{release}-updates", f"{release}-security")
            and fields.get("Component") == "main"
            and fields.get("Origin", "Debian") == "Debian"
        ):
            archives[fields["Repo-URI"], suite] = None
    if any(suite == release for _, suite in archives):
        return list(archives)
    return [
        ("http://deb.debian.org/debian/", release),
        ("http://deb.debian.org/debian-security/", f"{release}-security"),
    ]
