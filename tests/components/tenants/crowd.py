"""Many clients at once."""

import random
import select
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

from pymemcache.client.base import Client

from tests.components.memcached.support.client import Stream

LARGEST_VALUE = 1_048_000
REFUSAL = b"ERROR Too many open connections\r\n"
# A client's turn comes after everyone else's, in an emulator on a busy host.
PATIENCE = 300


def at_once(count, work):
    """Runs work(number, together) on a thread each. `together` waits for all the others."""
    barrier = threading.Barrier(count, timeout=PATIENCE)

    def run(number):
        barrier.wait()
        try:
            return work(number, barrier.wait)
        except threading.BrokenBarrierError:
            return None  # the one that broke it has the reason
        except BaseException:
            barrier.abort()
            raise

    with ThreadPoolExecutor(count) as pool:
        results = list(pool.map(run, range(count)))
    assert not barrier.broken
    return results


def stock_client(port):
    address = ("127.0.0.1", port)
    return closing(
        Client(address, connect_timeout=PATIENCE, timeout=PATIENCE, default_noreply=False)
    )


def store(port, size):
    key, value = b"of-%d" % size, random.Random(size).randbytes(size)
    with stock_client(port) as client:
        assert client.set(key, value)
    return key, value


def all_read(port, readers, key, value):
    """They connect at once, and all hold their connections while all read."""

    def read(_, together):
        with stock_client(port) as client:
            assert client.get(b"absent") is None
            together()
            is_right = client.get(key) == value
            together()
            return is_right

    assert at_once(readers, read) == [True] * readers


def all_write_and_read(port, clients, size=100):
    def converse(number, together):
        key, value = b"client-%d" % number, random.Random(number).randbytes(size)
        with stock_client(port) as client:
            assert client.set(key, value)
            together()
            return client.get(key) == value

    assert at_once(clients, converse) == [True] * clients


@contextmanager
def idle_connections(port, count):
    with ExitStack() as stack:
        yield [stack.enter_context(Stream(port)) for _ in range(count)]


def await_words(stream):
    """For a connection that has sent nothing."""
    readable = select.poll()
    readable.register(stream.socket, select.POLLIN)
    assert readable.poll(PATIENCE * 1000)
