"""Getting at the work of an attempt that was set aside."""

from pathlib import Path

from pawl.core.errors import PawlError
from pawl.runner.store import SAVED, saved_refs
from pawl.workspace.checkouts import checkouts_folder, recover
from pawl.workspace.git import GitError, Repo
from pawl.workspace.lock import exclusive


def apply(root: Path, name: str) -> tuple[str, list[str]]:
    """Put a feature's newest saved work, or a ref's, in the tree, uncommitted. Returns the ref and its paths."""
    repo = Repo(root)
    pattern = name if name.startswith("refs/pawl/") else saved_refs(repo, name)
    with exclusive(root, "apply"):
        recover(repo, checkouts_folder(repo))
        if not (ref := repo.git("for-each-ref", "--count=1", "--sort=-refname", "--format=%(refname)", pattern)):
            raise PawlError(f"No work is saved for {name}.", f"`git for-each-ref {SAVED}` lists what there is.")
        try:
            patch = repo.top.raw("diff-tree", "--patch", "--binary", f"{ref}^", ref)
            repo.top.raw("apply", "--whitespace=nowarn", stdin=patch)
        except GitError:
            problem = f"{ref} no longer fits the tree, which is unchanged."
            raise PawlError(problem, f"Try `git cherry-pick -n {ref}`.") from None
    return ref, list(repo.changes(f"{ref}^", ref))
