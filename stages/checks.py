"""The stage that runs the programs in `checks/`."""

from pawl import Candidate, CheckPrograms, Deny, Skip, ToolContext, clip, is_of_tests, without_commits

after = "check"
on = ("tests", "build", "by_hand", "landing")
LONGEST = 4000  # characters of one check's output


def prove(ctx: ToolContext, candidate: Candidate) -> Deny | Skip | None:
    """New tests are judged at once, since the builder may not mend them, but only by findings in them."""
    checks = CheckPrograms(candidate.bench.kit, candidate.checkout, candidate.base)
    if not checks.names:
        return Skip()
    candidate.bench.touched()
    failed = checks.objections(checks.names, _before(candidate), candidate.tree)
    if candidate.occasion == "tests":
        failed = {name: objection for name, objection in failed.items() if objection.findings}
    said = [f"The check `{name}` fails:\n{clip(objection.text, LONGEST)}" for name, objection in failed.items()]
    return Deny("\n\n".join(said)) if said else None


def _before(candidate: Candidate) -> str:
    """A rework answers for the rejected commits too, or their mistake would count as old code."""
    repo, said = candidate.repo, candidate.feature.feedback
    named = [repo.resolve(f"{each.commit}^0") for each in said if each.kind == "rejected" and each.commit]
    commits = [commit for commit in named if commit and repo.is_ancestor(commit, candidate.base)]
    if not commits or candidate.occasion not in ("build", "by_hand"):
        return candidate.base
    return without_commits(repo, candidate.base, commits, keep=list(filter(is_of_tests, repo.entries(candidate.base))))
