"""Open the app's pages without the work and with it: flag what has gone wrong, and keep pictures of what changed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from pawl import Candidate, Context, Flag, Skip, ToolError

from ..tools._remote import Remote, screenshot

Seen = dict[str, Any]  # as driver/audit.py gives it
Fault = dict[str, str]
MOST_PAGES, MOST_PICTURED, MOST_NAMED = 8, 3, 3
NAMED_PATH = re.compile(r"""(?:^|(?<=[\s(`'"]))/[\w/?=&%#.-]*[\w/](?![\w/]*[:{<*]\w)(?![\w/])""")  # not /notes/:id
VISITED = re.compile(r"^Address: (/\S*)$", re.MULTILINE)
ABSENT = (401, 403, 404, 405)


def prove(ctx: Context, candidate: Candidate) -> list[Flag] | Skip:
    paths = pages(ctx, candidate)
    after = visit(ctx, candidate, paths, before=False)
    if not after:
        return Skip()
    before = {path: seen for path, seen in visit(ctx, candidate, paths, before=True).items() if exists(seen)}
    failed = {path: seen["problem"] for path, seen in after.items() if "problem" in seen}
    after = {path: seen for path, seen in after.items() if path not in failed and (path in before or exists(seen))}
    changed = [
        path for path, seen in after.items() if path not in before or appearance(seen) != appearance(before[path])
    ]
    for path in changed[:MOST_PICTURED]:
        if path in before:
            candidate.attach(screenshot(before[path], f"Before: {path}"))
        candidate.attach(screenshot(after[path], f"After: {path}"))
    flags = [Flag("page_errors", f"{path} could not be checked: {why}") for path, why in failed.items()]
    flags += compare(before, after)
    return flags if flags or changed else Skip()


def pages(ctx: Context, candidate: Candidate) -> list[str]:
    """The user's own, and up to MOST_PAGES more. Those that the description names come first, then the builder's."""
    steps = [result.text for call, result in reversed(ctx.history) if call.name == "browser"]
    visited = [found[1] for found in map(VISITED.search, steps) if found]
    found = dict.fromkeys([*NAMED_PATH.findall(candidate.feature.description), *visited])
    return list(dict.fromkeys([*list(found)[:MOST_PAGES], *ctx.settings["web"]["pages"]]))


def visit(ctx: Context, candidate: Candidate, paths: Sequence[str], before: bool) -> dict[str, Seen]:
    """Nothing if there is no app, or it does not start. The `serve` stage judges that."""
    seen: dict[str, Seen] = {}
    with suppress(ToolError), candidate.served(before=before) as app:
        browser = Remote(ctx, app.run, app.url)
        for path in paths:
            try:
                seen[path] = browser.ask("audit", path)
            except ToolError as error:
                if "Download is starting" not in str(error):
                    seen[path] = {"problem": str(error)}
    return seen


def exists(seen: Seen) -> bool:
    """A path in a description may be an API's, or no address at all."""
    return "problem" not in seen and seen["status"] not in ABSENT and (seen["is_page"] or seen["status"] >= 500)


def appearance(seen: Seen) -> object:
    return seen["png"], seen["content"]


def compare(before: Mapping[str, Seen], after: Mapping[str, Seen]) -> Iterator[Flag]:
    """Pages share their layout and scripts. So each finding is named once, and a new page is compared with them all."""
    named: set[str] = set()
    for path, new in after.items():
        olds = [before[path]] if path in before else list(before.values())
        known = {normalised(error) for old in olds for error in old["errors"]}
        errors = [" ".join(error.split()) for error in new["errors"] if normalised(error) not in known]
        added = new_faults(new["faults"], [fault for old in olds for fault in old["faults"]])
        faults = [f"{fault['problem']}: {fault['html']}" for fault in added]
        if errors := [line for line in errors if line not in named]:
            yield Flag("page_errors", f"{path} has new errors in the browser: {listed(errors)}")
        if faults := [line for line in faults if line not in named]:
            yield Flag("accessibility", f"{path} has new accessibility faults: {listed(faults)}")
        named.update(errors, faults)


def normalised(error: str) -> str:
    """Without what differs from one start of the app to the next: line numbers, ports, times and hashes."""
    return re.sub(r"[\w-]*\d{4}[\w-]*|\?\S+", "", error.partition("\n")[0])


def new_faults(faults: Sequence[Fault], olds: Sequence[Fault]) -> list[Fault]:
    """An old fault excuses one new: the same element, which may have moved, or else the one in its place."""
    left, unmatched = list(faults), list(olds)
    for key in ("html", "selector"):
        for fault in list(left):
            if same := next((old for old in unmatched if (old["rule"], old[key]) == (fault["rule"], fault[key])), None):
                left.remove(fault)
                unmatched.remove(same)
    return left


def listed(lines: Sequence[str]) -> str:
    distinct = [line[:200] for line in dict.fromkeys(lines)]
    more = len(distinct) - MOST_NAMED
    return "; ".join(distinct[:MOST_NAMED]) + (f"; and {more} more" if more > 0 else "")
