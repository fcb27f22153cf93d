"""Compares the committed recordings with a sample that is run afresh."""

import json
from collections.abc import Mapping
from itertools import zip_longest
from random import Random

from judge import recordings
from judge.maven import Builds
from judge.scenario import BOOT_VERSIONS, Json, Scenario

# A busy machine can delay one run; a real difference shows every time.
ATTEMPTS = 3


def check(
    kinds: Mapping[str, list[Scenario]], size: int, seed: int, builds: Builds
) -> bool:
    """Whether the recordings are of today's scenarios, and `size` of them reproduce."""
    observations: dict[str, Json] = {}
    for kind, scenarios in kinds.items():
        records = recordings.read(kind)
        for record in records:
            observations[record["id"]] = record.pop("observed")
        # What is left of each record is the inputs of its scenario.
        if records != [scenario.inputs() for scenario in scenarios]:
            print(f"{kind}.jsonl does not hold today's scenarios: record it again")
            return False

    results = []
    for scenario in _sample(kinds, size, Random(seed)):
        results.append(_reproduces(scenario, observations[scenario.id], builds))
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return all(results)


def _sample(
    kinds: Mapping[str, list[Scenario]], size: int, random: Random
) -> list[Scenario]:
    """Takes from each kind and Boot version in turn, so a small sample has them all."""
    groups = []
    for boot in BOOT_VERSIONS:
        for scenarios in kinds.values():
            group = [scenario for scenario in scenarios if scenario.boot == boot]
            random.shuffle(group)
            groups.append(group)

    interleaved = []
    for one_of_each in zip_longest(*groups):
        interleaved += [scenario for scenario in one_of_each if scenario is not None]
    return interleaved[:size]


def _reproduces(scenario: Scenario, recorded: Json, builds: Builds) -> bool:
    """Runs the scenario until it agrees with the recording, and prints the outcome."""
    for _ in range(ATTEMPTS):
        fresh = scenario.observe(builds.classpath(scenario))
        if scenario.agrees(recorded, fresh):
            print(f"ok      {scenario.id}", flush=True)
            return True

    print(f"DIFFERS {scenario.id}")
    print(f"  recorded: {json.dumps(recorded)}\n  fresh:    {json.dumps(fresh)}")
    return False
