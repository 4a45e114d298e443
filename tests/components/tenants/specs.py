from tests.support import ROOT, variant

CENSUS_PORT = 9
LEAN_MEMORY = "172K"


def with_shortest_queues(folder, memcached=""):
    changes = {'grants = ["nic"]': 'grants = ["nic"]\nmemory = "12M"', '64"}': f'64"{memcached}}}'}
    return variant("composer-specs/memcached.toml", folder, changes)


def one_dense_tenant(folder):
    """tests/system/dense boots all thousand, which leave the NIC manager no spare memory either."""
    changes = {"count = 1000": "count = 1", '"26M"': '"12M"'}
    return variant("composer-specs/dense.toml", folder, changes)


def one_lean_tenant(folder, memory=LEAN_MEMORY):
    """As in dense-10000.toml, with all of that spec's -m."""
    changes = {
        "count = 10000": "count = 1",
        "ports = [10000]": "ports = [11211]",
        f'"{LEAN_MEMORY}"': f'"{memory}"',
        '"64M"': '"12M"',
    }
    return variant("composer-specs/dense-10000.toml", folder, changes)


def with_census(spec, folder):
    """Adds a component that reports the calls through the kernel for each packet that it gets."""
    census = (ROOT / "tests/system/dense/census.toml").read_text().rpartition("[[components]]")[2]
    census = census.replace('"./', f'"{ROOT}/tests/system/dense/')
    copy = variant(spec, folder, {})
    copy.write_text(f"{copy.read_text()}\n[[components]]{census}")
    return copy
