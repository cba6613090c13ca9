"""The code that a feature is about: what its description and its evidence name, and the tests that cover that."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from posixpath import basename, splitext
from typing import NamedTuple

from pawl.core.text import decode
from pawl.proof.outline import KEYWORDS, Definition, definitions, is_source
from pawl.proof.protection import is_of_tests
from pawl.proof.results import split_id
from pawl.proof.suite import is_test_file
from pawl.workspace.git import Repo
from pawl.workspace.packages.ecosystems import is_manifest

SMALL, LONGEST_HEAD = 4000, 1200  # characters: of a file that is shown whole, and of the imports of one that is not
MOST_WORDS, MOST_OPENED, MOST_SOURCES = 150, 30, 3
IMPORT = re.compile(
    r"""^\s*(?:from|import|use) +([\w.:]+)(?: +import +(\w+))?|(?:from +|require\()['"]([^'"]+)""", re.M
)
WORD = re.compile(r"[A-Za-z_]\w{2,}")
CODE_WORD = re.compile(r"`([\w.]+)|(\w+)\(|(\w*(?:[a-z][A-Z]|_)\w*)")  # quoted, called, or in camel or snake case
UPGRADE = re.compile(r"\b(bump|upgrade|downgrade|pin|dependency|dependencies)\b", re.IGNORECASE)
LOCK = re.compile(r"lock|\.sum$")


class Excerpt(NamedTuple):
    path: str
    lines: range  # counted from 0


class Findings(NamedTuple):
    excerpts: list[Excerpt]
    covering: list[str]  # ids of the tests that use the code; a file's path where its tests do so through others


def find(repo: Repo, description: str, evidence: Sequence[str], failure: str, budget: int) -> Findings:
    """The excerpts hold `budget` characters at most. Without evidence, a file of tests is shown to add to."""
    paths, files = repo.paths("ls-files"), _Files(repo)
    tests = [part for test in evidence for part in files.of_test(*split_id(test))]
    weights = Counter(dict.fromkeys(WORD.findall(description), 1))
    weights.update(dict.fromkeys(WORD.findall(" ".join(map("".join, CODE_WORD.findall(description)))), 4))
    weights.update(dict.fromkeys(WORD.findall("\n".join(map(files.text, tests))), 2))
    weights = Counter(dict(weights.most_common(MOST_WORDS)))
    mentioned = set(re.findall(r"[\w./-]*\w", description))
    named = [path for path in paths if path in mentioned or basename(path) in mentioned][:MOST_SOURCES]
    if UPGRADE.search(description):
        named += [path for path in paths if is_manifest(path) and "/" not in path and not LOCK.search(path)]
    reached = [path for path in reached_sources(repo, evidence, failure) if is_source(path)] if evidence else []
    names = _defined(files, list(filter(is_source, paths)), weights, [*named, *reached])
    sources = [part for path, own in names.items() for part in files.parts(path, files.defining(path, own))]

    stems = {PurePosixPath(path).stem for path in names}
    used = {name for own in names.values() for name in own} or stems
    users = _grep(repo, "|".join(map(re.escape, used)), list(filter(is_test_file, paths))) if used else []
    covering = {path: files.using(path, used) for path in users[:MOST_OPENED]}
    ranked = sorted(
        covering, key=lambda path: (stems.isdisjoint(_subjects(path)), -sum(len(each.lines) for each in covering[path]))
    )
    nearest = [part for path in ranked[:1] if not evidence for part in files.parts(path, covering[path])]
    ids = ["::".join([path, *each.names]) for path in ranked for each in covering[path] or [Definition((), range(0))]]

    chosen = files.fit(tests, budget // 3)
    chosen += files.fit(sources, budget * 3 // 4 - sum(map(files.size, chosen)))
    chosen += files.fit(nearest, budget - sum(map(files.size, chosen)))
    return Findings(_joined(chosen), ids)


def reached_sources(repo: Repo, tests: Sequence[str], failure: str) -> list[str]:
    """The sources that the tests fail in, or else those that they import. A missing Python module counts."""
    paths = repo.paths("ls-files")

    def sources(candidates: Iterable[str]) -> list[str]:
        return [path for path in candidates if not is_test_file(path) and "conftest" not in path]

    named = sources(path for path in paths if path in failure)
    found = [path for path in named if re.search(rf"(?<![\w.-]){re.escape(path)}\b", failure)]
    found += [f"{name.replace('.', '/')}.py" for name in re.findall(r"No module named '([\w.]+)'", failure)]
    for test in [split_id(test)[0] for test in tests] if not found else ():
        imported = [part for match in IMPORT.findall(text_of(repo, test)) for part in match if part]
        stems = {re.split(r"[./:]", re.sub(r"\.[cm]?[jt]sx?$", "", name))[-1] for name in imported}
        subject = test.replace("_test.", ".")
        found += sources(path for path in paths if splitext(basename(path))[0] in stems or path == subject)
    return list(dict.fromkeys(found))[:MOST_SOURCES]


def text_of(repo: Repo, path: str) -> str:
    """Empty unless it is a file in the work tree."""
    file = (repo.root / path).resolve()
    return decode(file.read_bytes())[0] if file.is_file() and file.is_relative_to(repo.root) else ""


class _Files:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._lines: dict[str, list[str]] = {}

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            text = text_of(self.repo, path)
            self._lines[path] = text.removesuffix("\n").split("\n") if text else []
        return self._lines[path]

    def text(self, excerpt: Excerpt) -> str:
        return "\n".join(self.lines(excerpt.path)[excerpt.lines.start : excerpt.lines.stop])

    def size(self, excerpt: Excerpt) -> int:
        return len(self.text(excerpt)) + 5 * len(excerpt.lines)  # each line is shown with its number

    def defining(self, path: str, names: Sequence[str]) -> list[Definition]:
        """In the order of `names`."""
        found = definitions(self.lines(path))
        return [each for name in names for each in found if each.names[-1] == name]

    def using(self, path: str, names: Iterable[str]) -> list[Definition]:
        """The innermost definitions that mention one of `names`."""
        pattern = re.compile(rf"\b({'|'.join(map(re.escape, names))})\b")
        found = [each for each in definitions(self.lines(path)) if pattern.search(self.text(Excerpt(path, each.lines)))]
        outer = {each.names[:-1] for each in found}
        return [each for each in found if each.names not in outer]

    def of_test(self, path: str, name: str) -> list[Excerpt]:
        return self.parts(
            path, [each for each in definitions(self.lines(path)) if not name or _defines_test(each, name)]
        )

    def parts(self, path: str, wanted: Sequence[Definition]) -> list[Excerpt]:
        """The whole of a small file. Of another, the wanted definitions and what comes before its first one."""
        whole = Excerpt(path, range(len(self.lines(path))))
        if self.size(whole) <= SMALL or not wanted:
            return [whole] if whole.lines and self.size(whole) <= 2 * SMALL else []
        head = Excerpt(path, range(definitions(self.lines(path))[0].lines.start))
        parts = [Excerpt(path, each.lines) for each in wanted]
        return [*parts[:1], head, *parts[1:]] if head.lines and self.size(head) <= LONGEST_HEAD else parts

    def fit(self, wanted: Sequence[Excerpt], budget: int) -> list[Excerpt]:
        chosen: list[Excerpt] = []
        for excerpt in wanted:
            is_shown = any(each.path == excerpt.path and excerpt.lines.start in each.lines for each in chosen)
            if not is_shown and (size := self.size(excerpt)) <= budget:
                chosen.append(excerpt)
                budget -= size
        return chosen


def _subjects(test: str) -> set[str]:
    """The names that a source may have if this is its own test file."""
    name = PurePosixPath(test).name.partition(".")[0]
    return {name, name.removeprefix("test_"), name.removesuffix("_test")}


def _defines_test(definition: Definition, test_name: str) -> bool:
    return definition.names[-1] in (test_name.rpartition("::")[2], re.split(r"[\[/]", test_name)[0].rpartition("::")[2])


def _defined(
    files: _Files, sources: Sequence[str], weights: Mapping[str, int], favoured: Sequence[str]
) -> dict[str, list[str]]:
    """The likeliest sources, each with the words that it defines. A word that many files define counts for less."""
    declared = rf"({KEYWORDS}|const|let|var)\*? (\([^)]*\) )?({'|'.join(weights)})"
    found = [path for path in _grep(files.repo, declared, sources) if not is_of_tests(path)]
    words = sorted(weights, key=lambda word: -weights[word])
    defined = {
        path: list(dict.fromkeys(each.names[-1] for each in files.defining(path, words)))
        for path in [*favoured, *found[:MOST_OPENED]]
    }
    homes = Counter(name for names in defined.values() for name in names)
    scores = {
        path: (5 if path in favoured else 0) + sum(weights[name] / homes[name] ** 2 for name in names)
        for path, names in defined.items()
    }
    best = sorted(scores, key=lambda path: -scores[path])[:MOST_SOURCES]
    return {path: defined[path] for path in best if scores[path] >= max(1, scores[best[0]] / 4)}


def _grep(repo: Repo, pattern: str, paths: Sequence[str]) -> list[str]:
    """Those of `paths` that match. They may be too many to name, so git is given their top folders and suffixes."""
    kinds = {(path[: path.find("/") + 1], path.rpartition(".")[2]) for path in paths}
    specs = {re.sub(r"[^A-Za-z\d/._-]+", "*", f"{folder}*{suffix}") for folder, suffix in kinds}
    found = repo.git("grep", "-lIwEz", "-e", pattern, "--", *specs, check=False).split("\0") if specs else []
    wanted = set(paths)
    return [path for path in found if path in wanted]


def _joined(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """File by file and in the order of their lines, with neighbours made one."""
    return [joined for path in dict.fromkeys(each.path for each in excerpts) for joined in _spans(path, excerpts)]


def _spans(path: str, excerpts: Sequence[Excerpt]) -> Iterator[Excerpt]:
    first, *rest = sorted((each.lines for each in excerpts if each.path == path), key=lambda lines: lines.start)
    for lines in rest:
        if lines.start > first.stop + 2:
            yield Excerpt(path, first)
            first = lines
        first = range(first.start, max(first.stop, lines.stop))
    yield Excerpt(path, first)
