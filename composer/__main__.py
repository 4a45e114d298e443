"""Starts the `janus` command. Imports come late, so that Ctrl-C during them prints no traceback."""

import signal
import sys


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    from composer.stopping import run_stoppably

    return run_stoppably(_run)


def _run() -> int:
    from composer import cli

    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
