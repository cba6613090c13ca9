"""Recognising the agent.yaml and init.sh that 0.1.0 wrote, which varied with the project."""

import re
from pathlib import Path

LINES = Path(__file__).parent / "templates/0.1.0-lines.txt"  # of both files, for a project with no manifest
COMMAND = r'"((\.venv/bin/)?python -m pytest|(pnpm|yarn|npm|cargo|make) test|go test \./\.\.\.)"'
DETECTED = re.compile(
    rf'test: ({COMMAND}|\{{("[^"]+": {COMMAND}(, )?)+\}})'
    r"|feature_list: (prd\.json|\.taskmaster/tasks/tasks\.json)"
    r"|[()]|cd (\./[^/\s]+|'\./[^/']+')"
)
EXTRAS = re.compile(r" --extras? (dev|testing|tests|test)\b|\[((dev|testing|tests|test),?)+\]")


def is_as_released(text: str) -> bool:
    """Whether 0.1.0 could have written every line."""
    known = {"", *LINES.read_text("utf-8").splitlines()}
    lines = (EXTRAS.sub("", re.sub(r"^elif ", "if ", line.strip())) for line in text.splitlines())
    return bool(text) and all(line in known or DETECTED.fullmatch(line) for line in lines)
