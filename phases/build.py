"""Make the evidence pass."""

from pawl import Brief, Task, clip

after = "held_out"
continues = ("build", "tests")
FAILURE_BUDGET = 2500  # characters


def prompt(task: Task) -> Brief:
    feature, tests = task.feature, task.outputs.get("tests")
    if task.is_direct and (files := task.sources()):
        shown = {"tests": task.fenced(task.tests), "files": task.fenced(files), "names": " and ".join(files)}
        return Brief(task.prompt("direct", description=feature.description, **shown), files=files)
    news = [*about_a_rejection(task), task.news]
    if tests and task.unheard("dispute"):
        news.append(task.prompt("rewritten", summary=tests.message, evidence=", ".join(tests.evidence)))
    if task.is_continued:
        return Brief("\n\n".join(filter(None, news)))
    text = task.prompt(
        feature.traits.prompt,
        id=feature.id,
        description=feature.description,
        evidence="\n".join(f"- {item}" for item in task.runner.conditions(feature)),
        failure=clip(task.failure, FAILURE_BUDGET),
    )
    has_disputed = any(each.kind == "dispute" for each in task.feedback)
    may_dispute = feature.traits.needs_red and not has_disputed and bool(tests or task.may_rewrite_tests)
    rule = ("tests_disputable" if may_dispute else "tests_open") if task.may_rewrite_tests else "tests_frozen"
    parts = [text, about_checks(task), task.prompt(rule), *news]
    return Brief("\n\n".join(filter(None, parts)), task.tests, task.failure, may_dispute=may_dispute)


def about_checks(task: Task) -> str:
    listed = "\n".join(f"- {command}" for command in task.runner.checks)
    parts = [listed and task.prompt("checks", checks=listed), task.settings["format"] and task.prompt("formatter")]
    return "\n".join(filter(None, parts))


def about_a_rejection(task: Task) -> list[str]:
    """The user's own words are in the description already."""
    rejection = task.feature.rejection
    is_in_place = rejection and rejection.kind == "rejected" and not task.feature.traits.needs_evidence
    return [task.prompt("rework")] if is_in_place and task.unheard("rejection") else []
