"""What an agent knows from earlier sessions: its mental model, the user's expertise, notes and history."""

import os
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import TypeVar

from pawl.core.errors import PawlError, ToolError
from pawl.core.text import clip
from pawl.memory import anchors, expertise, history, lessons
from pawl.memory import notes as notebook
from pawl.memory.expertise import Entry, Stale
from pawl.memory.files import FOLDER, USERS, let_branches_merge, plain, read, slug
from pawl.memory.lessons import Lesson
from pawl.memory.search import rank

READ_ONLY = (f"/{FOLDER}/{USERS}",)
MODEL_BUDGET, INDEX_BUDGET, LESSON_BUDGET, MAX_NOTES = 6_000, 3_000, 3_000, 20_000  # characters
RECENT = 5

T = TypeVar("T")


class Memory:
    """Nothing is cached: the files change with every commit and rollback."""

    def __init__(self, root: Path, agent: str) -> None:
        self.root, self.agent = root.resolve(), agent
        self.folder = self.root / FOLDER
        self.warnings: list[str] = []  # about the files read so far
        self.shown: list[str] = []  # the topics that the last `recall` or `search` gave

    def recall(self) -> str:
        """For a session's first message."""
        users, own = ([(each.topic, self.show(each)) for each in self.entries(who)] for who in (USERS, self.agent))
        failed = [(lesson.topic, str(lesson)) for lesson in self.lessons()]
        self.shown = []
        sections = {
            "The user's expertise (read-only):": self._listed(users, MODEL_BUDGET),
            "Your mental model (check a STALE entry against the code, then remember it again):": self._listed(
                own, MODEL_BUDGET
            ),
            "From attempts that failed and were rolled back (remember again what holds):": self._listed(
                failed, LESSON_BUDGET
            ),
            f"Notes, in {FOLDER}/ (read those that you need):": _fit(reversed(self._index()), INDEX_BUDGET),
            "Recent sessions:": [f"- {clip(str(record), 400)}" for record in self.history()[-RECENT:]],
            "Memory files left out:": [f"- {warning}" for warning in self.warnings[:RECENT]],
        }
        return "\n\n".join("\n".join([title, *lines]) for title, lines in sections.items() if lines)

    def remember(self, topic: str, notes: str, files: Sequence[str] = (), kind: str | None = None) -> str:
        """Replace what is known about `topic`: in the mental model, or as a note of `kind`. Empty notes forget it."""
        topic, notes = " ".join(topic.split()), notes.replace("\r\n", "\n").strip()
        if not plain(topic) or len(topic) > 200:
            raise ToolError("Give a topic of a few words.")
        if kind and kind not in notebook.KINDS:
            raise ToolError(f"`kind` is one of {', '.join(notebook.KINDS)}; leave it out for the mental model.")
        if len(notes) > (limit := MAX_NOTES if kind else MODEL_BUDGET // 2):
            raise ToolError(
                f"Nothing was saved: the notes are {len(notes):,} characters, over {limit:,}. Shorten them."
            )
        users = [entry.topic for entry in self.entries(USERS)] + [path.stem for path in self._files(USERS)]
        if plain(topic) in map(plain, users) or slug(self.agent) == USERS:
            raise ToolError(f"{topic!r} is the user's read-only expertise. If it is wrong, say so in your summary.")
        hashes = self._hashes(files, notes)
        is_lesson = any(plain(lesson.topic) == plain(topic) for lesson in self.lessons())
        if is_lesson and not notes:
            lessons.drop(self.root, self.agent, topic)
            return f"Forgot what a failed attempt noted of {topic!r}."
        try:
            said = self._note(kind, topic, notes, hashes) if kind else self._learn(topic, notes, hashes)
        except PawlError as error:
            raise ToolError(f"Nothing was saved: {error.problem} Leave that file for the user to mend.") from None
        if is_lesson:  # if this attempt fails too, its own notes are kept instead
            lessons.drop(self.root, self.agent, topic)
        if notes:
            self._try(let_branches_merge, self.root)
        return said

    def search(self, query: str) -> str:
        found = [(entry.topic, self.show(entry)) for owner in (USERS, self.agent) for entry in self.entries(owner)]
        for path in self.notes():
            if text := self._try(read, self.root, path):
                found.append((f"{path.stem} {text.splitlines()[0]}", f"- {path.relative_to(self.root)}:\n{text}"))
        found += [(lesson.topic, str(lesson)) for lesson in self.lessons()]
        titles = [title.rpartition(" # ")[2] for title, _ in found]
        found += [(record.feature or "", f"- Session of {record}") for record in self.history()]
        numbers = rank(query, found)
        self.shown = [titles[number] for number in numbers if number < len(titles)]
        best = [clip(found[number][1].strip(), 1_900) for number in numbers]
        return "\n\n".join(best) or "Nothing in memory matches those words."

    def about(self, paths: Iterable[str]) -> list[str]:
        """The entries and lessons that rest on any of these files."""
        wanted = set(paths)
        entries = [self.show(entry) for entry in self.entries(self.agent) if wanted.intersection(entry.paths)]
        return [*entries, *(str(lesson) for lesson in self.lessons() if wanted.intersection(lesson.paths))]

    def stale(self, owner: str | None = None) -> list[Stale]:
        """The entries whose code has changed or gone: this agent's, or another owner's."""
        entries = self.entries(owner or self.agent)
        return [Stale(entry, changes) for entry in entries if (changes := entry.changes(self.root))]

    def record(self, feature: str | None, stop: str, summary: str) -> None:
        summary = clip(" ".join(summary.split()), 1_500).replace("\n", " ")
        history.append(self.root, history.Record(str(date.today()), self.agent, feature, stop, summary))

    def written(self, feature: str, changed: Iterable[str]) -> list[Lesson]:
        """What is remembered in the files `changed`, to be kept if that work is rolled back."""
        paths = {self.root / path for path in changed}
        written = [(each.topic, each.notes, each.paths) for each in self.entries(self.agent) if each.path in paths]
        for path in paths.intersection(self.notes()):
            title, _, text = (self._try(read, self.root, path) or "").partition("\n")
            written.append((title.lstrip("# "), text.strip(), []))
        return [Lesson(self.agent, feature, topic, notes, files) for topic, notes, files in written if notes]

    def lessons(self) -> list[Lesson]:
        """Those of failed attempts, less what the mental model says already."""
        known = {entry.notes for entry in self.entries(self.agent)}
        return [lesson for lesson in lessons.read(self.root, self.agent) if lesson.notes not in known]

    def history(self, feature: str | None = None) -> list[history.Record]:
        """This agent's sessions, oldest first."""
        return [r for r in history.read(self.root) if r.agent == self.agent and feature in (None, r.feature)]

    def entries(self, owner: str) -> list[Entry]:
        """An agent's mental model, or the user's read-only expertise, newest first."""
        found = [entry for path in self._files(owner) for entry in self._try(expertise.read, self.root, path) or []]
        return sorted(found, key=Entry.recency, reverse=True)

    def owners(self) -> list[str]:
        """Everyone with a mental model here, the user included."""
        found = {path.relative_to(self.folder).parts[0] for path in self.folder.rglob("*.y*ml")}
        return sorted({name.removesuffix(".yaml").removesuffix(".yml") for name in found} | {USERS})

    def notes(self) -> list[Path]:
        found = sorted(self.folder.rglob("*.md"))
        return [path for path in found if path.relative_to(self.folder).parts[0] not in (USERS, notebook.INDEX)]

    def problems(self) -> list[str]:
        """Every file that cannot be read, and where the index and the notes disagree."""
        for owner in self.owners():
            self.entries(owner)
        present = {str(path.relative_to(self.folder)) for path in self.notes()}
        for name in sorted(present):
            self._try(read, self.root, self.folder / name)
        listed = set(filter(None, map(notebook.target, self._index())))
        gone = [name for name in sorted(listed) if not (self.folder / name).exists()]
        others = [path for path in sorted(self.folder.rglob("[!.]*")) if path.suffix not in (".md", ".yaml", ".yml")]
        return [
            *self.warnings,
            *(f"{p.relative_to(self.root)} is not read. End its name in .md or .yaml." for p in others if p.is_file()),
            *(f"{FOLDER}/{name} has no line in {notebook.INDEX}. Add one." for name in sorted(present - listed)),
            *(f"{notebook.INDEX} lists {name}, which is gone. Remove the line." for name in gone),
        ]

    def show(self, entry: Entry) -> str:
        changes = entry.changes(self.root)
        about = f"STALE: {', '.join(changes)}" if changes else ", ".join(entry.files)
        return f"- {entry.topic}{f' ({about})' if about else ''}: {entry.notes}".replace("\n", "\n  ")

    def _learn(self, topic: str, notes: str, hashes: dict[str, str]) -> str:
        old = next((entry for entry in self.entries(self.agent) if plain(entry.topic) == plain(topic)), None)
        if not old and not notes:
            raise ToolError(f"The notes are empty, and there is no entry {topic!r} to forget.")
        if old and not hashes:
            hashes = self._hashes([name for name in old.paths if anchors.fingerprint(self.root, name)], notes)
        path = old.path if old else self.folder / slug(self.agent) / f"{slug(topic)}.yaml"
        expertise.write(self.root, Entry(topic, notes, str(date.today()), hashes, path))
        size = sum(len(self.show(entry)) for entry in self.entries(self.agent))
        return f"{'Remembered' if notes else 'Forgot'} {topic!r}.{_over('Your mental model', size, MODEL_BUDGET)}"

    def _note(self, kind: str, topic: str, notes: str, hashes: dict[str, str]) -> str:
        paths = ", ".join(dict.fromkeys(map(anchors.path_of, hashes)))
        text = f"{notes}\n\nFiles: {paths}" if notes and hashes else notes
        path = notebook.write(self.root, kind, topic, text).relative_to(self.root)
        size = sum(map(len, self._index()))
        return f"{'Saved' if notes else 'Removed'} {path}.{_over('The index of notes', size, INDEX_BUDGET)}"

    def _hashes(self, names: Sequence[str], notes: str) -> dict[str, str]:
        found = []
        for name in map(anchors.path_of, names):
            if not anchors.fingerprint(self.root, name):
                raise ToolError(f"Nothing was saved: {name} is not in the repository. Name files that exist.")
            path = os.path.relpath(os.path.realpath(self.root / name), self.root)
            found += anchors.named_in(self.root, path, " ".join([notes, *(each for each in names if "::" in each)]))
        return {anchor: anchors.fingerprint(self.root, anchor) or "" for anchor in found}

    def _listed(self, entries: Sequence[tuple[str, str]], budget: int) -> list[str]:
        """The lines that fit, from pairs of a topic and its line."""
        lines = _fit((line for _, line in entries), budget)
        self.shown += [topic for (topic, _), line in zip(entries, lines, strict=False) if line.startswith("- ")]
        return lines

    def _files(self, owner: str) -> list[Path]:
        """OWNER.yaml and all under OWNER/."""
        suffixes = (".yaml", ".yml", ".md") if owner == USERS else (".yaml", ".yml")
        tops = [top for top in self.folder.glob("*") if slug(owner) in (slug(top.stem), top.name)]
        return sorted(path for top in tops for path in (top, *top.rglob("*")) if path.suffix.lower() in suffixes)

    def _index(self) -> list[str]:
        return self._try(notebook.index, self.root) or []

    def _try(self, reader: Callable[..., T], *arguments: Path) -> T | None:
        try:
            return reader(*arguments)
        except PawlError as error:
            if (warning := f"{error.problem} {error.fix}".replace(f"{self.root}/", "")) not in self.warnings:
                self.warnings.append(warning)
            return None


def _fit(newest_first: Iterable[str], budget: int) -> list[str]:
    """As many as the budget holds, and a word about the rest."""
    lines, room = [clip(line, budget, "Find it with recall.") for line in newest_first], budget
    for count, line in enumerate(lines):
        if (room := room - len(line)) < 0:
            return [*lines[:count], f"({len(lines) - count} older ones are left out; find them with recall.)"]
    return lines


def _over(what: str, size: int, budget: int) -> str:
    if size <= budget:
        return ""
    return (
        f" {what} is over its budget ({size:,} of {budget:,} characters), so later sessions see only the newest part."
        " Merge or shorten topics; empty notes forget one."
    )
