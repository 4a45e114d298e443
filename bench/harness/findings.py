"""All that one run of `janus bench` has measured."""

from dataclasses import dataclass, field

from bench.harness.results import Result

# The size of a burst of requests -> the instructions that such bursts took.
Costs = dict[int, list[int]]


@dataclass
class Findings:
    results: list[Result] = field(default_factory=list)
    under_kvm: list[Result] = field(default_factory=list)
    machines: list[str] = field(default_factory=list)  # a line on each way of measuring
    kernel_size: dict[str, int] = field(default_factory=dict)
    memcached_costs: dict[str, Costs] = field(default_factory=dict)  # by system
    aggregate_costs: dict[str, dict[int, Costs]] = field(default_factory=dict)  # then by lookups

    def for_json(self) -> list[Result]:
        """At most one for a name, system and unit: cycles under KVM only fill gaps."""
        chosen: dict[tuple[str, str, str], Result] = {}
        for each in self.results + self.under_kvm:
            chosen.setdefault((each.name, each.system, each.unit), each)
        return list(chosen.values())
