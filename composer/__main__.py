"""Starts the `janus` command."""

import signal
import sys


def main() -> int:
    signal.signal(signal.SIGINT, _leave)
    signal.signal(signal.SIGTERM, _leave)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, _leave)
    # Imported only now, so that Ctrl-C during the imports prints no traceback.
    from composer import cli

    return cli.main()


def _leave(number: int, _frame: object) -> None:
    """Unwinds through the `with` blocks that stop our children, to the status that shells use."""
    raise SystemExit(128 + number)


if __name__ == "__main__":
    sys.exit(main())
