"""What the user has written of a feature, in a form that can be kept and compared."""

import hashlib

from pawl.features.entry import as_text
from pawl.features.feature import Feature
from pawl.workspace.git import Repo

Wording = dict[str, str]


def wording(feature: Feature, spec: bytes) -> Wording:
    """Answers join the description, but are no change to the feature."""
    description = feature.description
    for answered in feature.answers:
        description = description.replace(f"\n\n{as_text(answered.exchange())}", "", 1)
    return {
        "description": description,
        "evidence": ", ".join(feature.evidence),
        "check": feature.check or "",
        "kind": feature.kind,
        "spec": feature.spec or "",
        "spec_hash": hashlib.sha256(spec).hexdigest(),
    }


def wording_at(repo: Repo, commit: str, feature: Feature) -> Wording:
    return wording(feature, repo.content(commit, feature.spec) if feature.spec else b"")


def changes(before: Wording, now: Wording) -> list[str]:
    """A sentence for each."""
    changed = [name for name in now if before.get(name) != now[name]]
    said = [f"Its {name} was: {before.get(name) or '(none)'}" for name in changed if name != "spec_hash"]
    if "spec_hash" in changed and "spec" not in changed:
        said.append(f"Its spec, {now['spec']}, has been edited.")
    return said
