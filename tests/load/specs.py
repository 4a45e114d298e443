from tests.support import ROOT, variant

CENSUS_PORT = 9


def one_dense_tenant(folder, memory="400K"):
    """tests/dense boots all thousand."""
    changes = {"count = 1000": "count = 1", '"400K"': f'"{memory}"'}
    return variant("composer-specs/dense.toml", folder, changes)


def with_census(spec, folder):
    """Adds a component that reports the calls through the kernel for each packet that it gets."""
    census = (ROOT / "tests/dense/census.toml").read_text().rpartition("[[components]]")[2]
    census = census.replace('"./', f'"{ROOT}/tests/dense/')
    copy = variant(spec, folder, {})
    copy.write_text(f"{copy.read_text()}\n[[components]]{census}")
    return copy
