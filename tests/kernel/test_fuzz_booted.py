"""Random system calls from an ordinary component and from a flat one, in a booted system.

Its status says that the bystander kept its canary and its turns, and that no memory leaked.
"""

import re
from pathlib import Path

import pytest

from tests.kernel.test_flat_booted import make_flat
from tests.support import run_system

HERE = Path(__file__).parent
# With gates, a caller in another address space still comes through the kernel.
APART = """
[[address_spaces]]
name = "shared"
components = ["bystander", "fuzzer"]

[[address_spaces]]
name = "apart"
components = ["referee"]
"""
AS_FLAT = {'/fuzzer"': '/flat_fuzzer"'}
PLACEMENTS = {
    "gates": (True, "", {}),
    "mixed": (True, APART, {}),
    "no-mpk": (False, "", {}),
    "flat": (True, "", AS_FLAT),
    "flat-no-mpk": (False, "", AS_FLAT),
}
CASES = [
    *((placement, cores, 30_000) for placement in ("gates", "mixed", "no-mpk") for cores in (1, 2)),
    ("flat", 2, 30_000),
    *(
        pytest.param(placement, cores, 400_000, marks=pytest.mark.long)
        for placement in PLACEMENTS
        for cores in (1, 2)
    ),
]

# The cores run in parallel, so the clock is the host's, and no count of calls bounds a round.
TWO_CORES = {
    "cores": "[0, 1]",
    "quantum_us": 2000,
    "patience": 10**8,
    "most_calls_per_round": 2**60,
}


@pytest.mark.parametrize(("placement", "cores", "calls"), CASES)
def test_the_kernel_and_a_bystander_outlast_the_fuzzer(
    tmp_path, placement, cores, calls, capsys, monkeypatch
):
    mpk, spaces, role = PLACEMENTS[placement]
    if role is AS_FLAT:
        make_flat(monkeypatch)
    seed = calls + list(PLACEMENTS).index(placement)
    text = (HERE / "fuzz.toml").read_text().replace('"./', f'"{HERE}/')
    for old, new in role.items():
        assert text.count(old) == 1
        text = text.replace(old, new)
    spec = tmp_path / "fuzz.toml"
    params = {"seed": seed, "calls": calls, "returns": int(placement != "gates")}
    for key, value in {**params, **(TWO_CORES if cores == 2 else {})}.items():
        text, count = re.subn(rf"\b{key} = [\[\]\d]+", f"{key} = {value}", text)
        assert count == 1
    spec.write_text(text + spaces)
    (tmp_path / "interfaces").symlink_to(HERE / "interfaces")

    result = run_system(spec, mpk=mpk, icount=cores == 1, timeout=600)
    assert result.status == 0
    summary = re.search(
        r"^\[referee\] (calls=(\d+) lives=\d+ returns=(\d+))$", result.console, re.M
    )
    with capsys.disabled():
        print(f"\n{placement} on {cores}: {summary[1]} faults={result.console.count(': fault: ')}")
    assert int(summary[2]) >= calls
    assert result.console.count("[bystander] calls come from core ") == cores
    # Only a call that came through the kernel can be answered with its return.
    assert (int(summary[3]) > 0) == (placement != "gates")
    assert set(re.findall(r"^janus: (\S+): fault: ", result.console, re.M)) == {"fuzzer"}
    assert "fault: abort" in result.console
    assert "fault: a return that answers no call" in result.console
