"""Write further tests from the description alone. The builder has to pass them, and never sees them."""

import ast
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from pawl import Brief, Task, declared_tests, is_test_file, split_id

after = "tests"
sealed = True
MOST_STEPS_DIRECT = 3
READABLE = re.compile(r"\.(py|go|rs|[cm]?[jt]sx?)$")  # languages in which `declared_tests` finds every test


def wanted(task: Task) -> bool:
    return bool(task.settings["held_out"]) and task.feature.traits.needs_red


def prompt(task: Task) -> Brief:
    feature = task.feature
    if task.is_direct and (path := free_name(task)):
        description, shown = f"{feature.description}\n{task.spec}".strip(), task.fenced(task.tests)
        text = task.prompt("held_out_direct", description=description, tests=shown, path=path)
        return Brief(text, files=[path], max_steps=MOST_STEPS_DIRECT)
    evidence = ", ".join(feature.evidence) or feature.check
    return Brief(task.prompt("held_out", id=feature.id, description=feature.description, evidence=evidence), task.tests)


def objection(task: Task, files: Mapping[str, str], claims: int) -> str:
    """No later session may mend these tests, so they are tried now."""
    if not (tests := list(filter(is_test_file, files))):
        return "There is no new test file. Name one like the project's own, where git does not ignore it."
    for path, text in files.items():
        if path.endswith(".py") and (error := syntax_error(text)):
            return f"{path} is not valid Python: {error}"
        if path in tests and READABLE.search(path) and not declared_tests(text):
            return f"{path} declares no test. Write out the imports and each test in full."
    results = task.run_sealed(files, tests)
    for path in tests:
        outcomes = {outcome for id, outcome in results.outcomes.items() if split_id(id)[0] == path}
        if results.timed_out or not outcomes or "skipped" in outcomes:
            return f"{results.unmet([path]).get(path)}\nEach test must run, and none may be skipped."
    if not results.failures:
        return "These all pass without the feature, so they say nothing about it. Test what it adds."
    if claims == 1 and any(path in (said := task.check_sealed(files)) for path in tests[:1]):
        advice = "Mend what concerns the tests. If it is only that the feature is missing, finish again."
        return f"The project's check names your tests. {advice}\n{said}"
    return ""


def syntax_error(text: str) -> str:
    try:
        ast.parse(text.encode(errors="surrogateescape"))
    except (SyntaxError, ValueError) as error:
        return str(error)
    return ""


def free_name(task: Task) -> str:
    """For a file beside the visible tests, since a model with no tools cannot choose one. May be empty."""
    taken = {split_id(test)[0] for test in task.runner.unproven}
    for path in [PurePosixPath(split_id(test)[0]) for test in task.tests[:1]]:
        word = "More" if path.suffix in (".java", ".kt") else "_more"
        for extra in (word, *(f"{word}{n}" for n in range(2, 100))):
            name = str(path.with_name(re.sub(r"(?=([._-](test|spec)|Tests?)?\.\w+$)", extra, path.name, count=1)))
            if is_test_file(name) and name not in taken and not (task.root / name).exists():
                return name
    return ""
