"""Seeded mixed load that knows what every reply must be, because each client has its own keys."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.components.memcached.support.client import (
    Datagrams,
    Stream,
    eventually,
    get_reply,
    set_request,
)

END = b"END\r\n"
LARGEST_DATAGRAM = 4000


class Client:
    """With `evicting`, an item may be missing; it may never be wrong or come back."""

    def __init__(self, port, name, *, keys=50, sizes=(0, 135, 135, 1400, 3000), evicting=False):
        self.steps = self.hits = self.increments = 0
        self._port, self._sizes, self._evicting = port, sizes, evicting
        self._random = random.Random(name)
        self._keys = [b"%s:%d" % (name.encode(), i) for i in range(keys)]
        self._values = {}
        self._stream, self._datagrams = Stream(port), Datagrams(port)

    def run_until(self, done):
        actions = {
            self._get: 30,
            self._get_by_datagram: 20,
            self._set: 30,
            self._set_by_datagram: 5,
            self._delete: 3,
            self._count: 8,
            self._reconnect: 4,
        }
        with self._datagrams:
            while not done():
                (action,) = self._random.choices(list(actions), list(actions.values()))
                action(self._random.choice(self._keys))
                self.steps += 1
            self.check_all()
            self._stream.close()

    def check_all(self):
        for key in list(self._values):
            self._get(key)

    def _check(self, key, reply):
        if reply == END:
            assert self._values.pop(key, None) is None or self._evicting, f"{key} was lost"
        else:
            assert reply == get_reply(key, self._values[key]), f"{key} is wrong"
            self.hits += 1

    def _get(self, key):
        reply = self._stream.ask(b"get %s\r\n" % key)
        if reply.startswith(b"VALUE"):
            reply += self._stream.read(int(reply.split()[3]) + 2 + len(END))
        self._check(key, reply)

    def _get_by_datagram(self, key):
        if len(self._values.get(key, b"")) <= LARGEST_DATAGRAM:
            self._check(key, self._datagrams.ask(b"get %s\r\n" % key))

    def _set(self, key):
        self._values[key] = self._random.randbytes(self._random.choice(self._sizes))
        self._stream.set(key, self._values[key])

    def _set_by_datagram(self, key):
        size = self._random.choice([each for each in self._sizes if each <= LARGEST_DATAGRAM])
        self._values[key] = self._random.randbytes(size)
        assert self._datagrams.ask(set_request(key, self._values[key])) == b"STORED\r\n"

    def _delete(self, key):
        if self._stream.ask(b"delete %s\r\n" % key) == b"DELETED\r\n":
            del self._values[key]
        else:
            self._check(key, END)

    def _count(self, _):
        """The one key that all clients of a keyspace share."""
        assert self._stream.ask(b"ma counter N0 J1\r\n") == b"HD\r\n"
        self.increments += 1

    def _reconnect(self, key):
        unfinished = [
            b"",
            b"get unfinis",
            b"get %s\r\n" % key * 9,
            set_request(key, bytes(135))[:-9],
        ]
        self._stream.send(self._random.choice(unfinished))
        self._random.choice([Stream.close, Stream.reset])(self._stream)
        self._stream = Stream(self._port)


@contextmanager
def running(clients):
    """Runs the clients until the block is left. Yields a function that waits for more steps."""
    stop = threading.Event()
    with ThreadPoolExecutor(len(clients)) as pool:
        runs = [pool.submit(client.run_until, stop.is_set) for client in clients]

        def wait_for_steps(count):
            for client, run, goal in [
                (client, run, client.steps + count)
                for client, run in zip(clients, runs, strict=True)
            ]:
                eventually(lambda: run.done() or client.steps >= goal)  # noqa: B023
                assert not run.done(), run.result()

        try:
            yield wait_for_steps
        finally:
            stop.set()
        for run in runs:
            run.result()
    assert all(client.hits for client in clients)
