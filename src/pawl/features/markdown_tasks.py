"""What the checkboxes of a Markdown list mean: their ids, texts, statuses and dependencies."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import groupby
from typing import NamedTuple

from pawl.features.dialect import make_id
from pawl.features.feature import Status
from pawl.features.markdown_text import ID_COMMENT, LABEL, TICKS, Box

STARTED = ("-", "~", "/")
PHASE = re.compile(r"(?i)\W*phase\s+\d")
STORY = re.compile(r"(?i)user story")
TAGS = re.compile(r"^(\[(P|US\d+)\]\s*)+(?=\S)")  # Spec Kit's
DEPENDS = re.compile(r"(?i)\b(?:depends on|depends:|deps:)([^)\n]*)")


class Task(NamedTuple):
    box: Box
    id: str
    description: str
    anchor: str = ""  # the line that stands for an id, where the text has none


def read_tasks(boxes: list[Box], anchors: Mapping[str, str]) -> list[Task]:
    """`anchors` has the line that each known id was made from, so that notes never pass to a task that starts alike."""
    labels = Counter(box.label for box in boxes if not box.given_id)
    ids = {anchor: id for id, anchor in anchors.items()}
    taken = {*anchors, *labels, *(box.given_id for box in boxes)}
    seen: Counter[str] = Counter()
    tasks = []
    for box in [box for box in boxes if not is_group(box)]:
        if box.given_id:
            tasks.append(Task(box, box.given_id, _description(box, ID_COMMENT.sub("", box.text))))
        elif box.label and labels[box.label] == 1:
            tasks.append(Task(box, box.label, _description(box, TAGS.sub("", _without_label(box.text)))))
        else:
            seen[line := " ".join(box.text.split())] += 1
            anchor = line if seen[line] == 1 else f"{line} ({seen[line]})"
            taken.add(id := ids.get(anchor) or make_id(anchor, taken))
            tasks.append(Task(box, id, _description(box, box.text), anchor))
    return tasks


def is_group(box: Box) -> bool:
    """A box that only heads others. With notes of its own, or only optional sub-tasks, it is work itself."""
    return not box.notes and any(not child.optional for child in box.children)


def status_of(box: Box) -> Status:
    return "done" if box.mark in TICKS else open_status(box)


def open_status(box: Box) -> Status:
    """What the box says when it has no tick. `[!]` is urgent to some and stuck to others, so such a task waits."""
    if box.mark in STARTED:
        return "in_progress"
    if box.mark and box.mark not in TICKS:
        return "blocked"
    return "skipped" if any(each.optional for each in (*box.ancestors(), box)) else "pending"


def dependencies(tasks: list[Task], skipped: Collection[str]) -> dict[str, list[str]]:
    """Each phase waits for the one before, and a task for the earlier ones that it names after "depends on".

    Spec Kit's user stories are independent, so they all wait for the phase before the first of them.
    """
    result: dict[str, list[str]] = {}
    base: list[str] = []
    stories: list[str] = []
    for phase, group in groupby(tasks, _phase):
        members, is_story = list(group), STORY.search(phase)
        if not phase:
            waits = []
        elif is_story:
            waits = base
        else:
            waits = stories or base
        for task in members:
            words = re.findall(r"[\w.-]*\w", " ".join(DEPENDS.findall(task.description)))
            named = [word for word in words if word in result and not word.isalpha()]
            named = [id for id in named if id not in skipped]
            result[task.id] = list(dict.fromkeys([*waits, *named])) if named else waits
        ids = [task.id for task in members if task.id not in skipped]
        if is_story:
            stories = stories + ids
        elif phase and ids:
            base, stories = ids, []
    return result


def _phase(task: Task) -> str:
    return next(filter(PHASE.match, reversed(task.box.headings)), "")


def _without_label(text: str) -> str:
    """In `**T001 Log in**`, the emphasis goes on after the id."""
    match = LABEL.match(text)
    if match and match["opening"] and not match["closing"]:
        return match["opening"] + text[match.end() :]
    return LABEL.sub("", text, count=1)


def _description(box: Box, line: str) -> str:
    return f"{line}\n{box.notes}".strip()
