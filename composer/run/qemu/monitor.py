"""QEMU's monitor, for code that waits for each answer."""

import asyncio
import socket
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from qemu.qmp import QMPClient, QMPError

MONITOR_ERRORS = (QMPError, OSError, EOFError)


class Monitor:
    def __init__(self) -> None:
        self._runner = asyncio.Runner()
        self._runner.get_loop()  # the client's queues belong to it
        self._client = QMPClient()

    def connect(self, link: socket.socket) -> None:
        self._runner.run(self._client.connect(link))

    def ask(self, command: str, arguments: Mapping[str, object] | None = None) -> Any:
        return self._runner.get_loop().run_until_complete(self._client.execute(command, arguments))

    def close(self) -> None:
        with self._runner, suppress(*MONITOR_ERRORS):
            self._runner.run(self._client.disconnect())
