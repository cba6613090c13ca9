"""Write further tests from the description alone. The builder has to pass them, and never sees them."""

import ast
import re
from pathlib import PurePosixPath

from pawl import Brief, HeldOut, Task, declared_tests, is_source, is_test_file, prose_read_by, split_id

after = "tests"
sealed = True
continues = ("tests",)
MOST_STEPS_DIRECT = 3
READABLE = re.compile(r"\.(py|go|rs|[cm]?[jt]sx?)$")  # languages in which `declared_tests` finds every test


def wanted(task: Task) -> bool:
    traits = task.feature.traits
    return bool(task.settings["held_out"]) and (traits.needs_red or (not traits.sets_up and may_touch_code(task)))


def may_touch_code(task: Task) -> bool:
    """Not if all the files that the change names are of another kind, or if the model has no tools to read it."""
    words = [word.strip("`'\"(),;:").rstrip(".") for word in task.feature.description.split()]
    files = [word for word in words if word in task.paths]
    return not task.is_direct and bool(task.runner.suite.commands) and (not files or any(map(is_source, files)))


def prompt(task: Task) -> Brief:
    feature = task.feature
    if task.is_direct and (path := free_name(task)):
        description, shown = f"{feature.description}\n{task.spec}".strip(), task.fenced(task.tests)
        text = task.prompt("held_out_direct", description=description, tests=shown, path=path)
        return Brief(text, files=[path], max_steps=MOST_STEPS_DIRECT)
    name, evidence = "held_out" if feature.traits.needs_red else "held_out_change", ", ".join(feature.evidence)
    text = task.prompt(name, id=feature.id, description=feature.description, evidence=evidence or feature.check)
    return Brief(f"{text}\n\n{task.prompt('held_out_nearby')}", task.tests)


def objection(task: Task, tests: HeldOut, claims: int) -> str:
    """No later session may mend these tests, so they are tried now."""
    if fault := next(filter(None, (fault_in(tests, path) for path in tests.written)), ""):
        return fault
    if not task.feature.traits.needs_red:
        return "" if tests.nearby and not tests.files else "Write one new test file, with `Unchanged:` above each test."
    if not (selection := tests.selection):
        return "There is no new test of a requirement. Add one to a test file that git does not ignore."
    results = task.run_sealed(tests.files, selection)
    for item in selection:
        outcomes = {how for id, how in results.outcomes.items() if split_id(id)[0] == split_id(item)[0]}
        own = {how for id, how in results.outcomes.items() if tests.is_held_out(id)}
        if results.timed_out or not outcomes or "skipped" in own:
            return f"{results.unmet([item]).get(item)}\nEach test must run, and none may be skipped."
    if not any(map(tests.is_held_out, results.failures)):
        return "These all pass without the feature, so they say nothing about it. Test what it adds."
    return advice(task, tests) if claims == 1 else ""


def fault_in(tests: HeldOut, path: str) -> str:
    text, old = tests.written[path], declared_tests(tests.originals.get(path, ""))
    if path.endswith(".py") and (error := syntax_error(text)):
        return f"{path} is not valid Python: {error}"
    if "Unchanged:" in text and (path in tests.originals or "Requirement:" in text):
        return f"Move the `Unchanged:` tests out of {path}, to a new file of their own."
    if path in tests.nearby or not (is_test_file(path) and READABLE.search(path)):
        return ""
    if not (new := tests.new_tests(path)):
        return f"{path} declares no new test. Write each one out in full."
    return next((f"{path} has a test called {name} already. Choose another name." for name in new if name in old), "")


def advice(task: Task, tests: HeldOut) -> str:
    """What is given once, since it may be mistaken."""
    for path, text in tests.files.items():
        if prose := set(prose_read_by(text)).difference(prose_read_by(tests.originals.get(path, ""))):
            return task.prompt("prose_tests", path=path, prose=min(prose))
    if split_id(tests.selection[0])[0] in (said := task.check_sealed(tests.files)):
        how = "Mend what concerns the tests. If it is only that the feature is missing, finish again."
        return f"The project's check names your tests. {how}\n{said}"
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
