"""Child processes that cannot outlive us, even if we are killed."""

import ctypes
import os
import signal
from collections.abc import Callable

_PR_SET_PDEATHSIG = 1
_prctl = ctypes.CDLL(None).prctl


def dying_with_us(by: int = signal.SIGKILL) -> Callable[[], None]:
    """A `preexec_fn`: the child is killed when the thread that starts it dies."""
    parent = os.getpid()

    def in_child() -> None:
        _prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(by))
        if os.getppid() != parent:  # it died before the request took effect
            os._exit(1)

    return in_child
