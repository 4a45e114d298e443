"""The IPv4 identifications of thousands of tenants behind one address, on the host."""

import random
from functools import cache

import pytest

from tests.components.nicmgr.support.packets import (
    ALWAYS_FITS,
    arp,
    fragments,
    is_sent_copy,
    udp_from,
)
from tests.components.nicmgr.support.simulator import SECOND, simulated

LIFETIME = 120 * SECOND
REST = 150 * SECOND
OWN, BLOCK = 32, 32


among_ten_thousand = pytest.mark.parametrize("manager", [10_000], indirect=True)


@pytest.fixture
def manager(request):
    tenants = range(1, 1 + getattr(request, "param", 1000))
    with simulated(",".join(f"{each}:{each}" for each in tenants)) as simulator:
        yield simulator


@cache
def first_fragment(tenant):
    return fragments(udp_from(tenant, bytes(16)), 16)[0]


def take(manager, tenant, count, packet=None):
    assert manager.send(tenant, *[packet or first_fragment(tenant)] * count) == count
    return [int.from_bytes(each[18:20]) for each in manager.sent()]


def wait(manager, nanoseconds):
    manager.set_time(manager.now + nanoseconds)
    manager.arrive(arp("is-at"))


def shortest_repeat(numbers):
    last, shortest = {}, len(numbers)
    for place, number in enumerate(numbers):
        shortest = min(shortest, place - last.get(number, -len(numbers)))
        last[number] = place
    return shortest


def test_a_packet_that_no_router_needs_to_split_uses_none(manager):
    small, large = (udp_from(7, bytes(ALWAYS_FITS - 28 + extra)) for extra in [0, 1])
    (before,) = take(manager, 7, 1, large)
    manager.send(7, small)
    (sent,) = manager.sent()
    assert is_sent_copy(sent, small) and sent[18:22] == b"\0\0\x40\0"
    assert take(manager, 7, 1, large) == [before + 1]


def test_a_busy_tenant_repeats_none_within_16000_datagrams(manager):
    assert shortest_repeat(take(manager, 500, 40_000)) == OWN + 16_384


@pytest.mark.long
@among_ten_thousand
def test_a_busy_tenant_among_ten_thousand_has_as_many(manager):
    assert shortest_repeat(take(manager, 10_000, 17_000)) > 16_000


@among_ten_thousand
def test_hundreds_of_tenants_borrow_at_once_and_no_number_is_used_twice(manager):
    numbers = [number for tenant in range(1, 10_001, 25) for number in take(manager, tenant, 8)]
    assert len(set(numbers)) == len(numbers)


def test_at_100_datagrams_a_second_none_repeats_within_its_lifetime(manager):
    numbers = []
    for _ in range(40):
        numbers += take(manager, 1000, 1000)
        wait(manager, 10 * SECOND)
    assert shortest_repeat(numbers) > 13 * 1000


@pytest.mark.long
def test_busy_tenants_come_to_equal_shares(manager):
    for _ in range(12):
        rounds = [take(manager, tenant, 17_000) for tenant in [1, 2, 3]]
        wait(manager, REST // 2)
    assert all(7700 <= len(set(each)) <= 9000 for each in rounds)


@pytest.mark.parametrize(
    "manager", [pytest.param(1000, marks=pytest.mark.long), 10_000], indirect=True
)
@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.long) for n in [1, 2])])
def test_none_passes_to_another_tenant_before_it_has_rested(manager, seed):
    chance = random.Random(seed)
    tenants = [1, 2, 999, 1000, *chance.sample(range(3, 999), 12)]
    last_use, passed_on = {}, 0
    for _ in range(250):
        tenant = chance.choice(tenants)
        for number in take(manager, tenant, chance.choice([1, 40, 300, 3000])):
            user, time = last_use.get(number, (tenant, 0))
            assert user == tenant or manager.now >= time + REST
            passed_on += user != tenant
            last_use[number] = tenant, manager.now
        wait(manager, chance.choice([0] * 10 + [SECOND, 20 * SECOND, LIFETIME]))
    assert passed_on > 1000


def test_a_block_is_not_shared_when_one_cores_clock_lags(manager):
    take(manager, 1, OWN + 1)
    wait(manager, REST)
    seconds = take(manager, 2, OWN + BLOCK)
    manager.set_time(manager.now - 1)
    assert not set(take(manager, 1, BLOCK)) & set(seconds)
