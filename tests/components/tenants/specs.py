from tests.support import ROOT, variant

CENSUS_PORT = 9


def with_shortest_queues(folder, memcached=""):
    changes = {'grants = ["nic"]': 'grants = ["nic"]\nmemory = "12M"', '64"}': f'64"{memcached}}}'}
    return variant("composer-specs/memcached.toml", folder, changes)


def one_dense_tenant(folder, memory="400K"):
    """tests/system/dense boots all thousand, which leave the NIC manager no spare memory either."""
    changes = {"count = 1000": "count = 1", '"400K"': f'"{memory}"', '"26M"': '"12M"'}
    return variant("composer-specs/dense.toml", folder, changes)


def with_census(spec, folder):
    """Adds a component that reports the calls through the kernel for each packet that it gets."""
    census = (ROOT / "tests/system/dense/census.toml").read_text().rpartition("[[components]]")[2]
    census = census.replace('"./', f'"{ROOT}/tests/system/dense/')
    copy = variant(spec, folder, {})
    copy.write_text(f"{copy.read_text()}\n[[components]]{census}")
    return copy
