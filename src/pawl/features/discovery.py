"""Finding the lists that other tools have left in a repository."""

from contextlib import suppress
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.features.feature_list import FeatureList
from pawl.workspace.places import LISTS, sidecar_of

FOLDERS = (".", "scripts/ralph", ".ralph", "ralph", "docs")
NAMES = (
    "feature_list.json",
    "prd.json",
    "tasks.md",
    "fix_plan.md",
    "@fix_plan.md",
    "implementation_plan.md",
    "todo.md",
)
# Spec Kit's; Kiro's, and those of tools like it; OpenSpec's, without its archive.
SPECS = ("specs/*/tasks.md", "*/specs/*/tasks.md", "openspec/changes/*/tasks.md")


def find_lists(root: Path, branch: str = "") -> list[str]:
    """Those that load, the likeliest first. A checklist counts only while it has an open task."""
    specs = [path for pattern in SPECS for path in sorted(root.glob(pattern), reverse=True)]  # the newest number first
    specs.sort(key=lambda path: path.parent.name != branch.rpartition("/")[2])  # Spec Kit names a branch for its spec
    files = [path for folder in FOLDERS for path in sorted((root / folder).glob("*"))]
    named = [path for name in NAMES for path in files if path.name.lower() == name]
    in_json = [path for path in named if path.suffix == ".json"]
    found = []
    for path in dict.fromkeys([*(root / name for name in LISTS), *in_json, *specs, *named]):
        with suppress(PawlError):
            features = FeatureList(path).features
            if not sidecar_of(path) or any(each.status not in ("done", "skipped") for each in features):
                found.append(str(path.relative_to(root)))
    return found
