"""The stages for what later features will stand on: the app's server starts, and each test runner works."""

from pawl.core.errors import ToolError
from pawl.core.hooks import Deny, Flag, Skip
from pawl.core.text import some
from pawl.proof.candidate import Candidate
from pawl.proof.gaps import unreported
from pawl.workspace.app import NoApp
from pawl.workspace.packages.frameworks import has_playwright


def app_starts(candidate: Candidate) -> Deny | Flag | Skip | None:
    """An app that did not start before the work may be a later feature's to write."""
    if not candidate.settings["serve"]:
        return Skip()
    if not (down := _start(candidate)):
        return None
    if not (before := _start(candidate, before=True)):
        return Deny(f"Not proven. The app started before this work. {down}")
    if isinstance(before, NoApp) and not isinstance(down, NoApp):
        return Deny(f"Not proven. {down}")
    if not candidate.feature.traits.sets_up or isinstance(down, NoApp):
        return Skip()
    if candidate.rejections.get("serve") or candidate.attended or not candidate.protection:  # nobody to ask again
        return Flag("serve", f"The set-up leaves no app that starts. {down}")
    return Deny(f"Not proven. {down}\nMake it start. If a later feature is to write the server, finish again.")


def _start(candidate: Candidate, before: bool = False) -> ToolError | None:
    try:
        with candidate.served(before):
            return None
    except ToolError as error:
        return error


def runners_pass(candidate: Candidate) -> Deny | Skip | None:
    """No later session may mend the tests' set-up, so a runner that does not work would block all that use it."""
    if not any(feature.traits.sets_up for feature in candidate.features):
        return Skip()
    suite = candidate.after.suite
    if idle := [runner for runner, passed in suite.runners.items() if not passed]:
        problem = f"No test was seen to pass under {' or '.join(idle)}. Give each runner one small test that passes."
    elif unseen := unreported(candidate.runner, candidate.after, list(candidate.changes)):
        problem = f"The test command does not run {some(unseen)}. Have it start every runner that you set up."
    elif has_playwright(candidate.root) and "playwright" not in suite.runners and _adds_playwright(candidate):
        problem = "The test command does not run Playwright. Have it do so, with one small test that passes."
    else:
        return None
    return Deny("\n".join([f"Not proven. {problem}", *suite.gaps]))


def _adds_playwright(candidate: Candidate) -> bool:
    return any(path.startswith("playwright.config.") for path in candidate.changes)
