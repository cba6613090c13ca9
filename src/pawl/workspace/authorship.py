"""Telling the user's commits from those that Pawl made of a model's work."""

from pawl.workspace.git import Repo

MODELS_WORK = "^Proof: (proven|checked)"  # a trailer of every feature's commit
PAWLS_OWN = ("^Feature: ", "^[^>]*record the plan$")  # those, the bookkeeping and the plan; `>` quotes the user


def users_commit(repo: Repo, head: str) -> str:
    """`head`, less the model's commits at its top. A user's commit, or their edit of init.sh, ends the search."""

    def log(*arguments: str) -> list[str]:
        return repo.git("log", "--first-parent", "--format=%H", "-E", "-i", *arguments).split()

    theirs = log("-1", "--invert-grep", *(f"--grep={pattern}" for pattern in PAWLS_OWN), head)
    if theirs == [head]:
        return head
    above = [head, *(f"^{commit}" for commit in theirs)]
    edited = log("-1", "--invert-grep", f"--grep={MODELS_WORK}", *above, "--", "init.sh")
    features = log(f"--grep={MODELS_WORK}", *above, *(f"^{commit}" for commit in edited))
    return (repo.resolve(f"{features[-1]}^") or features[-1]) if features else head


def holds_models_work(repo: Repo, commit: str) -> bool:
    """Whether any commit in its history is a model's. A squash keeps the trailer, though git may indent it."""
    return bool(repo.git("rev-list", "-1", "-E", "--grep=^ *Proof: (proven|checked)", commit, "--"))
