"""What the Python probes share: the job, and a report that is written as things happen."""

from __future__ import annotations

import json
import os
from pathlib import Path

SCRATCH = Path(__file__).parent.parent
JOB = json.loads((SCRATCH / "job.json").read_text())


class Report:
    def __init__(self, runner: str) -> None:
        # Opened once, and at a low level, because tests patch `open` and fake the file system.
        self.file = os.fdopen(os.open(SCRATCH / f"{runner}-{os.urandom(4).hex()}.jsonl", os.O_WRONLY | os.O_CREAT), "w")
        self.encode = json.JSONEncoder().encode

    def tell(self, file: object, name: str, state: str, text: str = "") -> None:
        self.file.write(self.encode({"file": str(file), "name": name, "state": state, "text": text}) + "\n")
        self.file.flush()


def within(file: object, place: str) -> bool:
    return f"{file}/".startswith(f"{place}/")


def is_named(file: str, name: str) -> bool:
    """Whether the job asks for this test, as far as names go. What stands for a whole file has no name."""
    names = JOB["names"].get(file)
    return not (names and name) or any(_is_part(name, whole) for whole in names)


def left_out(file: object, name: str = "") -> bool:
    return any(within(file, place) and (not whole or _is_part(name, whole)) for place, whole in JOB["without"])


def _is_part(name: str, whole: str) -> bool:
    return name == whole or name.startswith((whole + "::", whole + "["))


def restore_environment() -> None:
    """A test that starts a test runner of its own must not find the probes in it."""
    for variable, (value, joint) in JOB["added"].items():
        rest = os.environ.pop(variable, "").replace(value + joint, "").replace(value, "")
        if rest:
            os.environ[variable] = rest
