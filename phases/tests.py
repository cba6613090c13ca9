"""Write the tests of a feature that has none, or correct those that its builder has disputed."""

from pawl import Brief, Task

after = "start"
writes = "tests"
continues = ("tests",)


def wanted(task: Task) -> bool:
    """A draft is not taken up once the user has named other evidence in its place."""
    draft = task.draft
    is_replaced = draft and draft.stop == "revised" and set(draft.evidence) != set(task.feature.evidence)
    return task.needs_tests or bool(task.unheard("dispute") or (draft and not is_replaced))


def prompt(task: Task) -> Brief:
    feature, dispute = task.feature, task.unheard("dispute")
    written = list(task.draft.evidence) if task.draft and task.needs_tests else []
    words = {"id": feature.id, "description": feature.description}
    parts = [task.prompt("write_tests", **words)] if task.needs_tests else []
    if dispute or not task.needs_tests:
        objection = dispute.text if dispute else "The user did not accept the changes to them."
        evidence = ", ".join(written or feature.evidence) or feature.check
        name = "rewrite_tests" if task.needs_tests else "rewrite_old_tests"
        parts.append(task.prompt(name, **words, evidence=evidence, objection=objection))
    elif written and task.draft:
        name = "revised_tests" if task.draft.stop == "revised" else "answered_tests"
        parts.append(task.prompt("overtaken_tests" if task.unheard("conflict") else name, evidence=", ".join(written)))
    if task.unwritten:
        parts.append(f"The list asks for these by name: {', '.join(task.unwritten)}")
    parts.append(task.prompt("tests_open" if task.may_rewrite_tests else "tests_frozen"))
    may_skip = task.may_rewrite_tests and task.needs_tests and not (dispute or task.unwritten)
    parts += [task.prompt("no_test") if may_skip else "", task.news]
    return Brief("\n\n".join(filter(None, parts)), written, dispute.text if dispute else "", may_skip_tests=may_skip)
