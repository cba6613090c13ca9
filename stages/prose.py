"""Tests are of behaviour. One that searches the changelog is not worth a maintainer's keeping."""

from pawl import Candidate, Deny, ToolContext, is_test_file, prose_read_by

after = "install"
on = ("tests",)


def prove(ctx: ToolContext, candidate: Candidate) -> Deny | None:
    for path in filter(is_test_file, () if candidate.rejections.get("prose") else candidate.changes):
        old, new = (set(prose_read_by(candidate.repo.text(tree, path))) for tree in (candidate.base, candidate.tree))
        if new - old:
            return Deny(ctx.prompt("prose_tests", path=path, prose=min(new - old)))
    return None
