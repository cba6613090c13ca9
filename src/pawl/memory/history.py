"""The runner's own record of each session. It lies outside the tree, so a failed attempt's record is kept."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pawl.workspace.places import shared_state_dir


class Record(NamedTuple):
    day: str
    agent: str
    feature: str | None
    stop: str
    summary: str

    def __str__(self) -> str:
        return f"{self.day} {self.feature or 'task'} ({self.stop}): {self.summary}"


def append(root: Path, record: Record) -> None:
    with open(os.open(_file(root), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "w") as file:
        file.write("\n" + json.dumps(record._asdict()))  # the break comes first, to end a line torn by a kill


def read(root: Path) -> list[Record]:
    records = []
    for line in _file(root).read_bytes().splitlines() if _file(root).exists() else []:
        with suppress(ValueError, KeyError, TypeError):
            fields = json.loads(line)
            records.append(Record(*(fields[name] for name in Record._fields)))
    return records


def _file(root: Path) -> Path:
    return shared_state_dir(root) / "history.jsonl"
