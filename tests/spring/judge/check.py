"""Compares the committed recordings with a sample that is run afresh."""

import json
from collections.abc import Mapping
from itertools import chain, islice, zip_longest
from random import Random

from judge import recordings
from judge.maven import Builds
from judge.scenario import BOOT_VERSIONS, Json, Scenario

# A busy machine can delay one run; a real difference shows every time.
ATTEMPTS = 3


def check(kinds: Mapping[str, list[Scenario]], size: int, seed: int, builds: Builds) -> bool:
    observations: dict[str, Json] = {}
    for kind, scenarios in kinds.items():
        records = recordings.read(kind)
        observations |= {record["id"]: record.pop("observed") for record in records}
        if records != [scenario.inputs() for scenario in scenarios]:
            print(f"{kind}.jsonl does not hold today's scenarios: record it again")
            return False
    results = [
        _reproduces(scenario, observations[scenario.id], builds)
        for scenario in _sample(kinds, size, Random(seed))
    ]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return all(results)


def _sample(kinds: Mapping[str, list[Scenario]], size: int, random: Random) -> list[Scenario]:
    """Takes from each kind and Boot version in turn."""
    piles = [
        [scenario for scenario in scenarios if scenario.boot == boot]
        for boot in BOOT_VERSIONS
        for scenarios in kinds.values()
    ]
    for pile in piles:
        random.shuffle(pile)
    return list(islice(filter(None, chain(*zip_longest(*piles))), size))


def _reproduces(scenario: Scenario, recorded: Json, builds: Builds) -> bool:
    for _ in range(ATTEMPTS):
        fresh = scenario.observe(builds.classpath(scenario))
        if scenario.agrees(recorded, fresh):
            print(f"ok      {scenario.id}", flush=True)
            return True
    print(f"DIFFERS {scenario.id}")
    print(f"  recorded: {json.dumps(recorded)}\n  fresh:    {json.dumps(fresh)}")
    return False
