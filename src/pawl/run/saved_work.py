"""Getting at the work of an attempt that was set aside."""

from pathlib import Path

from pawl.core.errors import PawlError
from pawl.run.feature_task import SAVED, saved_refs
from pawl.workspace.checkpoint import require_settled
from pawl.workspace.lock import exclusive
from pawl.workspace.repo import Repo


def apply(root: Path, name: str) -> tuple[str, list[str]]:
    """Put a feature's newest saved work, or a ref's, in the tree, uncommitted. Returns the ref and its paths."""
    repo = Repo(root)
    pattern = name if name.startswith("refs/pawl/") else saved_refs(name)
    ref = repo.git("for-each-ref", "--count=1", "--sort=-refname", "--format=%(refname)", pattern)
    if not ref:
        raise PawlError(f"No work is saved for {name}.", f"`git for-each-ref {SAVED}` lists what there is.")
    with exclusive(root, "apply"):
        require_settled(root)
        if not repo.apply(ref):
            raise PawlError(f"{ref} no longer fits the tree, which is unchanged.", f"Try `git cherry-pick -n {ref}`.")
    return ref, list(repo.changes(f"{ref}^", ref))
