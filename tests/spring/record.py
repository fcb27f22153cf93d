#!/usr/bin/env python3
"""Records what real Spring Boot does, for gracelint's tests to replay without Java.

With no options it rewrites every recording. It needs JDK 17 and Maven.
Exit codes: 0 done, 1 a check found a difference, 2 it could not run.
"""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path

from judge import recordings
from judge.binding import cases as binding
from judge.check import check
from judge.health import cases as health
from judge.maven import Builds, require_tools
from judge.scenario import RecorderError, Scenario
from judge.shutdown import cases as shutdown

KINDS = {
    "binding": binding.scenarios,
    "health": health.scenarios,
    "shutdown": shutdown.scenarios,
}
REPOSITORY = Path(__file__).resolve().parents[2]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--check",
        type=int,
        metavar="N",
        help="run N scenarios afresh and compare them with the recordings",
    )
    parser.add_argument("--seed", type=int, default=0, help="picks the sample to check")
    parser.add_argument(
        "--kind", choices=KINDS, action="append", help="only this kind; repeatable"
    )
    parser.add_argument(
        "--build-dir",
        type=Path,
        default=REPOSITORY / "target" / "spring",
        help="where builds and downloads go (default: target/spring)",
    )
    arguments = parser.parse_args()
    if arguments.check is not None and arguments.check < 1:
        parser.error("--check needs at least 1")
    return arguments


def record(kinds: Mapping[str, list[Scenario]], builds: Builds) -> None:
    """Runs every scenario, and rewrites a kind's file once that kind is complete."""
    for kind, scenarios in kinds.items():
        records = []
        for number, scenario in enumerate(scenarios, start=1):
            print(f"{number}/{len(scenarios)} {scenario.id}", flush=True)
            observed = scenario.observe(builds.classpath(scenario))
            records.append(scenario.inputs() | {"observed": observed})
        recordings.write(kind, records)


def main() -> int:
    arguments = parse_arguments()
    kinds = {kind: KINDS[kind]() for kind in arguments.kind or KINDS}
    builds = Builds(arguments.build_dir)

    try:
        require_tools()
        if arguments.check is not None:
            agrees = check(kinds, arguments.check, arguments.seed, builds)
            return 0 if agrees else 1
        record(kinds, builds)
    except RecorderError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
