"""The committed recordings: one JSON object a line, one file for each kind."""

import json
from pathlib import Path

from judge.scenario import Json, RecorderError

FOLDER = Path(__file__).resolve().parent.parent / "recordings"


def read(kind: str) -> list[Json]:
    path = FOLDER / f"{kind}.jsonl"
    try:
        return [json.loads(line) for line in path.read_text().splitlines()]
    except (OSError, ValueError) as error:
        raise RecorderError(f"cannot read {path}: {error}") from error


def write(kind: str, records: list[Json]) -> None:
    FOLDER.mkdir(exist_ok=True)
    lines = (json.dumps(record) + "\n" for record in records)
    (FOLDER / f"{kind}.jsonl").write_text("".join(lines))
