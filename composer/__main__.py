"""Starts the `janus` command. Imports come late, so that Ctrl-C during them prints no traceback."""

import signal
import sys


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    from composer.host.stopping import run_stoppably

    return run_stoppably(_run)


def _run() -> int:
    from composer.paths import SOURCE_ROOT

    # An installed Janus keeps bench/, with its harness, among the sources inside the package.
    sys.path.insert(0, str(SOURCE_ROOT))
    from composer import cli

    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
