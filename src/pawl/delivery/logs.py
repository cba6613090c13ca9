"""Cutting a CI log down to what failed."""

import re

from pawl.core.redact import printable

FAILURE = re.compile(r"(?i)\b(error|fail(ed|ure)?|traceback|panic|not ok)\b")
STEP, STEP_FAILED = "##[group]Run ", "##[error]Process completed"  # as GitHub Actions marks them
AROUND, LAST, MOST = 3, 40, 100  # lines


def relevant_part(log: str) -> str:
    """The end of the step that failed, and the first lines before that which speak of a failure."""
    text = re.sub(r"(?m)^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?", "", printable(log))
    if STEP_FAILED in text:
        text = text.partition(STEP_FAILED)[0].rpartition(STEP)[2]
    lines = [line[:300] for line in text.splitlines()]
    end = max(len(lines) - LAST, 0)
    hits = [number for number, line in enumerate(lines[:end]) if FAILURE.search(line)]
    near = sorted({each for hit in hits for each in range(max(hit - AROUND, 0), min(hit + AROUND + 1, end))})
    kept = {0, *near[: MOST - LAST], *range(end, len(lines))}
    return "\n".join(line if n in kept else "..." for n, line in enumerate(lines) if n in kept or n - 1 in kept)
