"""The code that a feature is about: what its description and its evidence name, and the tests that cover that."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from posixpath import basename, splitext
from typing import NamedTuple

from pawl.core.outline import KEYWORDS, Definition, definitions, functions, is_source
from pawl.core.text import decode
from pawl.proof.protection import is_of_tests
from pawl.proof.relevance import Function, likeliest, weigh
from pawl.proof.results import split_id
from pawl.proof.suite import is_test_file
from pawl.workspace.git import Repo
from pawl.workspace.packages.ecosystems import is_manifest

SMALL, LONGEST_HEAD = 4000, 1200  # characters: of a file that is shown whole, and of the imports of one that is not
TINY = 1500  # characters
MOST_WORDS, MOST_OPENED, MOST_SOURCES, MOST_EXAMPLES = 150, 30, 3, 3
IMPORT = re.compile(
    r"""^\s*(?:from|import|use) +([\w.:]+)(?: +import +(\w+))?|(?:from +|require\()['"]([^'"]+)""", re.M
)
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
    tests = [part for test in evidence for part in files.of_test(*split_id(test), failure)]
    mentioned = set(re.findall(r"[\w./-]*\w", description))
    named = [path for path in paths if path in mentioned or basename(path) in mentioned][:MOST_SOURCES]
    if UPGRADE.search(description):
        named += [path for path in paths if is_manifest(path) and "/" not in path and not LOCK.search(path)]
    reached = [path for path in reached_sources(repo, evidence, failure) if is_source(path)] if evidence else []
    likely = _likely(files, list(filter(is_source, paths)), description, evidence, failure, [*named, *reached])
    sources = [Excerpt(each.path, each.definition.lines) for each in likely]
    sources[:1] = files.parts(likely[0].path, [likely[0].definition]) if likely else []
    tiny = [path for path in reached[:1] if len(text_of(repo, path)) <= TINY]  # where a new function may belong
    sources += [part for path in [*named, *(tiny if likely else reached)] for part in files.parts(path, [])]

    stems = {PurePosixPath(path).stem for path in [each.path for each in likely[:1]] or [*named, *reached]}
    used = {each.name for each in likely[:1]} or stems
    users = list(_grep(repo, "|".join(map(re.escape, used)), list(filter(is_test_file, paths)))) if used else []
    covering = {path: files.using(path, used) for path in users[:MOST_OPENED]}
    ranked = sorted(
        covering, key=lambda path: (stems.isdisjoint(_subjects(path)), -sum(len(each.lines) for each in covering[path]))
    )
    nearest = [
        part for path in ranked[:1] if not evidence for part in files.parts(path, covering[path][:MOST_EXAMPLES])
    ]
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

    def innermost(self, path: str) -> list[Definition]:
        found = definitions(self.lines(path))
        outer = {each.names[:-1] for each in found}
        return [each for each in found if each.names not in outer]

    def using(self, path: str, names: Iterable[str]) -> list[Definition]:
        """The innermost definitions that mention one of `names`."""
        pattern = re.compile(rf"\b({'|'.join(map(re.escape, names))})\b")
        found = [each for each in definitions(self.lines(path)) if pattern.search(self.text(Excerpt(path, each.lines)))]
        outer = {each.names[:-1] for each in found}
        return [each for each in found if each.names not in outer]

    def tests(self, path: str, name: str, failure: str) -> list[Definition]:
        """With no `name`, those that `failure` mentions, or else all."""
        if name:
            return [each for each in definitions(self.lines(path)) if _defines_test(each, name)]
        return [each for each in self.innermost(path) if each.names[-1] in failure] or definitions(self.lines(path))

    def of_test(self, path: str, name: str, failure: str) -> list[Excerpt]:
        return self.parts(path, self.tests(path, name, failure))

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


def _likely(
    files: _Files, sources: list[str], description: str, evidence: Sequence[str], failure: str, pointed_to: list[str]
) -> list[Function]:
    """Only some files are opened: those that the feature points to, and those that define the most of its words."""
    tests = [
        Excerpt(path, each.lines) for path, name in map(split_id, evidence) for each in files.tests(path, name, failure)
    ]
    paths = list(dict.fromkeys(split_id(test)[0] for test in evidence))
    every_test = [Excerpt(path, each.lines) for path in paths for each in files.innermost(path)]
    others = [files.text(each) for each in every_test if each not in tests]
    weights = weigh(description, "\n".join(map(files.text, tests)), others)
    code = _defining(files.repo, sources, sorted(weights, key=lambda word: -weights[word])[:MOST_WORDS])
    subjects = {name for path in paths for name in _subjects(path)}
    favoured = [*pointed_to, *(path for path in code if PurePosixPath(path).stem in subjects)]
    candidates = [
        Function(path, each, files.text(Excerpt(path, each.lines)))
        for path in dict.fromkeys([*filter(is_source, favoured), *code[:MOST_OPENED]])
        for each in functions(files.lines(path))
    ]
    return likeliest(candidates, weights, favoured)


def _defining(repo: Repo, sources: Sequence[str], words: Sequence[str]) -> list[str]:
    """The sources in which `words` follow a keyword, or open a line as a method does. Those with most come first."""
    declared = rf"(({KEYWORDS}|const|let|var)\*? (\([^)]*\) )?|^[[:space:]]+(async )?)({'|'.join(words)})"
    counts = _grep(repo, declared, sources if words else [], "--ignore-case")
    return [path for path, _ in counts.most_common() if not is_of_tests(path)]


def _grep(repo: Repo, pattern: str, paths: Sequence[str], *options: str) -> Counter[str]:
    """The matching lines of each path. These may be too many to name, so git gets their top folders and suffixes."""
    kinds = {(path[: path.find("/") + 1], path.rpartition(".")[2]) for path in paths}
    specs = {re.sub(r"[^A-Za-z\d/._-]+", "*", f"{folder}*{suffix}") for folder, suffix in kinds}
    found = repo.git("grep", "-cIwEz", *options, "-e", pattern, "--", *specs, check=False) if specs else ""
    wanted = set(paths)
    return Counter({path: int(count) for path, count in re.findall(r"(.*)\0(\d+)", found) if path in wanted})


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
