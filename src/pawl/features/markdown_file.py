"""A Markdown checklist and its sidecar, read and written as the entries of any other list."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from pawl.core.errors import PawlError
from pawl.core.text import decode
from pawl.features.json_text import Route
from pawl.features.list_file import Contents
from pawl.features.markdown_tasks import Task, dependencies, is_group, open_status, read_tasks, status_of
from pawl.features.markdown_text import BOX, LABEL, Box, find_boxes, split_lines, with_mark
from pawl.features.sidecar import Sidecar
from pawl.features.statuses import meaning

IN_TEXT = ("id", "description", "section")  # the sidecar cannot override these
ANCHOR = "line"  # the sidecar's key for a task's anchor
ADDED = "More tasks"  # the heading for new tasks, in a list with several sections


class MarkdownFile:
    """The text changes in two ways only: a box is ticked or cleared, or a task is appended."""

    def __init__(self, path: Path, sidecar: Path, contents: Contents, root: Path) -> None:
        self.path, self.contents, self._root = path, contents, root
        self.text, self._encoding = decode(contents[0])
        if "\0" in self.text:
            raise PawlError(f"{path} is not a text file.", "Save it as UTF-8.")
        self._sidecar, self._boxes = Sidecar(sidecar, contents[1]), find_boxes(self.text)
        records = self._sidecar.records
        self._tasks = read_tasks(self._boxes, {id: str(each[ANCHOR]) for id, each in records.items() if ANCHOR in each})
        self._waits = dependencies(self._tasks, {task.id for task in self._tasks if self._status(task) == "skipped"})
        self.reserved = {box.label for box in self._boxes if box.label}  # a group's id is no feature's
        self.entries: list[Any] = [self._entry(task) for task in self._tasks]

    def with_entry(self, index: int, raw: dict[str, Any]) -> Contents:
        return self.with_entries([*self.entries[:index], raw, *self.entries[index + 1 :]])

    def with_entries(self, entries: list[dict[str, Any]]) -> Contents:
        """`entries` starts with the present ones, in their order."""
        if added := entries[len(self._tasks) :]:
            longer = MarkdownFile(self.path, self._sidecar.file.path, self._appended(added), self._root)
            if [task.id for task in longer._tasks] != [str(raw["id"]) for raw in entries]:
                fix = "Leave checkboxes out of the description, and close any code fence that the list leaves open."
                raise PawlError(f"{self.path}: the new tasks would not be read back as they were given.", fix)
            return longer.with_entries(entries)
        changed = {task: raw for task, raw, old in zip(self._tasks, entries, self.entries, strict=True) if raw != old}
        text = self._ticked({task.box: meaning(raw.get("status")) == "done" for task, raw in changed.items()})
        records = {task.id: self._record(task, raw) for task, raw in changed.items()}
        return text.encode(self._encoding), self._sidecar.with_records(records)

    def error(self, route: Route, problem: str, fix: str) -> PawlError:
        id, records = self._tasks[int(route[0])].id, self._sidecar.records
        if route[1:] and route[1] in records.get(id, {}):
            return self._sidecar.file.error([list(records).index(id), route[1]], problem, fix)
        return PawlError(f"{self.path}, line {self.line(route)}: {problem}.", fix)

    def line(self, route: Route) -> int:
        return self._tasks[int(route[0])].box.lines[0] + 1

    def _entry(self, task: Task) -> dict[str, Any]:
        name = os.path.relpath(self.path, self._root)
        section = " > ".join([name, *task.box.headings, *(box.text for box in task.box.ancestors())])
        entry: dict[str, Any] = {"id": task.id, "description": task.description, "section": section}
        if self._waits[task.id]:
            entry["depends_on"] = self._waits[task.id]
        record = self._sidecar.records.get(task.id, {})
        if status_of(task.box) == "blocked" and "status" not in record:
            entry["pawl"] = {"reason": f"Its box is marked [{task.box.mark}], which is neither open nor ticked."}
        entry |= {key: value for key, value in record.items() if key not in (*IN_TEXT, ANCHOR)}
        if isinstance(entry.get("pawl"), dict):  # `pawl.status` would override the box
            entry["pawl"] = {key: note for key, note in entry["pawl"].items() if key != "status"}
        return entry | {"status": self._status(task)}

    def _status(self, task: Task) -> Any:
        """Only the box says whether a task is done."""
        shown = status_of(task.box)
        noted = self._sidecar.records.get(task.id, {}).get("status", shown)
        return shown if "done" in (shown, meaning(noted)) else meaning(noted) or noted

    def _record(self, task: Task, raw: dict[str, Any]) -> dict[str, Any]:
        """What the text, once ticked or cleared, does not say about the entry."""
        record = {key: value for key, value in raw.items() if key not in IN_TEXT}
        if meaning(record.get("status")) in ("done", open_status(task.box)):
            record.pop("status", None)
        if self._waits[task.id] and record.get("depends_on") == self._waits[task.id]:
            del record["depends_on"]
        return {ANCHOR: task.anchor, **record} if record and task.anchor else record

    def _ticked(self, wanted: dict[Box, bool]) -> str:
        """A group's box follows those of its tasks."""
        was = {box: status_of(box) == "done" for box in self._boxes}
        done = was | wanted
        for box in reversed(self._boxes):
            if is_group(box) and any(done[child] != was[child] for child in box.children):
                done[box] = all(done[child] or child.optional for child in box.children)
        ticks = Counter(box.mark for box in self._boxes)
        tick, lines = "X" if ticks["X"] > ticks["x"] else "x", split_lines(self.text)
        for box in [box for box in self._boxes if done[box] != was[box]]:
            lines[box.lines[0]] = with_mark(lines[box.lines[0]], tick if done[box] else " ")
        return "".join(lines)

    def _appended(self, entries: list[dict[str, Any]]) -> Contents:
        """After the last task, unless that would put them in one section among several, such as a phase."""
        lines, tops = split_lines(self.text), [box for box in self._boxes if not box.parent]
        newline = match[0] if (match := re.search(r"\r\n?|\n", self.text)) else "\n"
        if tops and (tops[0].headings == tops[-1].headings or ADDED in tops[-1].headings):
            end = max(box.lines.stop for box in self._boxes)
            while not lines[end - 1].strip():
                end -= 1
            first = BOX.match(lines[tops[-1].lines[0]])
            opening, bullet = [], first["bullet"] if first else "-"
        else:
            end, bullet = len(lines), "-"
            opening = [*([""] if lines and lines[-1].strip() else []), *([f"## {ADDED}", ""] if tops else [])]
        before, after = "".join(lines[:end]), "".join(lines[end:])
        if before.removeprefix("\ufeff") and not before.endswith(("\r", "\n")):
            before += newline
        new = [*opening, *(line for raw in entries for line in self._item(raw, bullet))]
        if after and lines[end].strip():
            new.append("")
        try:
            return (before + newline.join(new) + newline + after).encode(self._encoding), self.contents[1]
        except UnicodeEncodeError as error:
            problem = f"{self.path}: its encoding, {self._encoding}, has no {error.object[error.start]!a}."
            raise PawlError(problem, "Save it as UTF-8.") from None

    def _item(self, raw: dict[str, Any], bullet: str) -> list[str]:
        """An id that would not be recognised at the start of the line goes in a comment at its end."""
        id = str(raw["id"])
        first, *notes = [line.rstrip() for line in split_lines(str(raw.get("description") or id).strip())]
        line = f"{id}. {first}" if id.isdigit() else f"{id} {first}"
        if id in self.reserved or not (match := LABEL.match(line)) or match["id"] != id:
            line = f"{first} <!-- id: {id} -->"
        return [f"{bullet} [ ] {line}", *(f"{' ' * len(bullet)} {note}".rstrip() for note in notes)]
