"""Joining the progress that Pawl has recorded with the edits that the user has made meanwhile, feature by feature."""

from typing import Any

from pawl.features.entry import Entry
from pawl.features.feature import Feature
from pawl.features.feature_list import FeatureList

PROGRESS = ("status", "passes", "pawl")  # the fields that say how far a feature is


def merged(base: FeatureList, pawls: FeatureList, users: FeatureList) -> FeatureList:
    """The user's list, in their order and layout, with Pawl's changes since `base`."""
    if users.contents == base.contents:
        return pawls.copy()
    old, ours, theirs = base.entries(), pawls.entries(), users.entries()
    entries = [_merged(old.get(id), ours[id], entry) if id in ours else entry.raw for id, entry in theirs.items()]
    entries += [entry.raw for id, entry in ours.items() if id not in old and id not in theirs]
    result = users.copy()
    result.replace_entries(entries)
    return result


def carried(base: Entry | None, proven: Entry, theirs: Entry | None) -> dict[str, Any]:
    """A proven entry, for another branch's list. What only that branch has changed since `base` stands."""
    if not (base and theirs):
        return proven.raw
    progress = {entry.keys[field] for entry in (proven, theirs) for field in PROGRESS if field in entry.keys}
    taken = progress | {key for key in (*base.raw, *proven.raw) if base.raw.get(key) != proven.raw.get(key)}
    result = theirs.raw | {key: value for key, value in proven.raw.items() if key in taken}
    return {key: value for key, value in result.items() if key in proven.raw or key not in taken}


def is_finished(feature: Feature, by: Feature | None) -> bool:
    """Whether `by`, another list's version, is done with all its words. Answers and rejections are among those."""
    if not by or by.status != "done":
        return False
    return set(feature.description.split("\n\n")) <= set(by.description.split("\n\n"))


def _merged(base: Entry | None, ours: Entry, theirs: Entry) -> dict[str, Any]:
    """Where both changed a field the user's version stands, except that proven work is done."""
    old = (base or theirs).raw
    progress = {entry.keys[field] for entry in (ours, theirs) for field in PROGRESS if field in entry.keys}
    changed_by_user = {key for key in (*old, *theirs.raw) if old.get(key) != theirs.raw.get(key)}
    taken = {key for key in (*old, *ours.raw) if old.get(key) != ours.raw.get(key)}
    if ours.status() == "done" and taken & progress:
        taken = (taken - changed_by_user) | progress
    else:
        taken -= changed_by_user | (progress if changed_by_user & progress else set())
    result = theirs.raw | {key: value for key, value in ours.raw.items() if key in taken}
    return {key: value for key, value in result.items() if key in ours.raw or key not in taken}
