"""The tests that passed before a change and do not pass after it. Not all of them are regressions."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pawl.proof.candidate import Candidate
from pawl.proof.evidence import Survey
from pawl.proof.protection import may_rewrite_tests, opened_by
from pawl.proof.results import IdIndex, covers, split_id
from pawl.workspace import globs


class Lost(NamedTuple):
    moved: dict[str, str]  # to the id under which it passes now
    removed: list[str]  # gone or skipped, where `existing_tests` allows that
    broken: list[str]


def lost_tests(candidate: Candidate, after: Survey) -> Lost:
    before, changes, now = candidate.before, candidate.changes, after.outcomes
    replaced = [test for feature in candidate.features for test in feature.replaces]
    lost = sorted(id for id in before.passed - after.passed if not any(covers(old, id) for old in replaced))
    if not lost:
        return Lost({}, [], [])
    opened = opened_by(*candidate.features)
    more_skips = _skips(after) - _skips(before)
    gone = [id for id in lost if "failed" not in (now.get(id), now.get(_file(id)))]
    removable = {id for id in gone if may_remove_test(candidate, id)}

    # A row that is inserted above a skipped one gives that row the id of one that passed.
    unplaced = [id for id in gone if id not in now or _file(id) not in more_skips]
    fresh = sorted(after.passed - before.passed - before.failures.keys())
    moved = _pair([id for id in unplaced if _file(id) in changes and id not in now], fresh, _own_name)
    moved |= _pair([id for id in unplaced if id not in moved], fresh, family)
    # Where a file has not changed, its tests' names are computed. Where it may be rewritten, they are renamed.
    rest = [id for id in unplaced if id not in moved and id not in now]
    renamed = [id for id in rest if id in removable or _file(id) not in changes or globs.matches(opened, _file(id))]
    moved |= _pair(renamed, fresh, _file)

    running = {_file(id) for id in after.passed}
    removed = [
        id
        for id in gone
        if id in removable and id not in moved and (_file(id) in changes or (id not in now and _file(id) in running))
    ]
    excused = {*moved, *removed}
    return Lost(moved, removed, [id for id in lost if id not in excused])


def may_remove_test(candidate: Candidate, test: str) -> bool:
    """Whether a rewrite may take this test away. Evidence that the user wrote for another feature stays."""
    users = [each for each in candidate.listed if not each.notes.get("evidence_by")]
    own = {feature.id for feature in candidate.features}
    others = [item for each in users if each.id not in own for item in each.evidence]
    return may_rewrite_tests(candidate.settings) and not any(covers(item, test) for item in others)


def followed_evidence(candidate: Candidate, after: Survey) -> dict[str, list[str]]:
    """By feature: the model-written evidence that has moved or gone, as it reads now.

    The candidate's own tests take the place of those that went.
    """
    lost, successors = lost_tests(candidate, after), candidate.runner.tests(candidate.feature)
    if not (lost.moved or lost.removed):
        return {}
    gone, passing = IdIndex([*lost.moved, *lost.removed]), IdIndex(after.passed)

    def follow(item: str) -> Sequence[str]:
        if not (taken := gone.inside(item)) or passing.inside(item):
            return [item]
        places = [lost.moved[id] for id in taken if id in lost.moved]
        return list(map(family if split_id(item)[1] else _file, places)) or successors

    written = [each for each in candidate.listed if each.status == "done" and each.notes.get("evidence_by")]
    followed = {each: list(dict.fromkeys(new for item in each.evidence for new in follow(item))) for each in written}
    return {each.id: evidence for each, evidence in followed.items() if evidence != list(each.evidence)}


def family(test: str) -> str:
    """The parametrised test of which this is a case, or else the test itself."""
    path, name = split_id(test)
    if not (name and path.endswith((".go", ".py"))):
        return test
    mark = "/" if path.endswith(".go") else "["
    return f"{path}::{name.partition(mark)[0]}"


def _pair(gone: Sequence[str], fresh: list[str], key: Callable[[str], str]) -> dict[str, str]:
    """Give each of `gone` one of `fresh` with the same key, which is then taken out of `fresh`."""
    waiting = defaultdict(list)
    for id in fresh:
        waiting[key(id)].append(id)
    pairs = {id: waiting[key(id)].pop(0) for id in gone if waiting[key(id)]}
    fresh[:] = sorted(set(fresh).difference(pairs.values()))
    return pairs


def _file(test: str) -> str:
    return split_id(test)[0]


def _own_name(test: str) -> str:
    """Without its class, or the module that a doctest's name begins with."""
    return re.split(r"::|\.(?=\w+$)", split_id(test)[1])[-1]


def _skips(survey: Survey) -> Counter[str]:
    return Counter(_file(id) for id, outcome in survey.outcomes.items() if outcome == "skipped")
