"""The stage that flags a large file, which would stay in the history for good."""

from pawl import Candidate, Flag, Repo, ToolContext, some

after = "still_red"
listed = False
LARGE = 1_000_000  # bytes


def prove(ctx: ToolContext, candidate: Candidate) -> Flag | None:
    if not (found := find_large_files(candidate.repo, candidate.base, candidate.tree)):
        return None
    named = some((f"{path} ({size / 1e6:,.1f} MB)" for path, size in found.items()), 5)
    return Flag("large_file", f"The work adds large files: {named}.")


def find_large_files(repo: Repo, base: str, tree: str) -> dict[str, int]:
    """The size of each that the change adds or makes large, as git stores it: a file in LFS is only a pointer."""
    if not (new := _large(repo, tree)):
        return {}
    old = _large(repo, base)
    moved = {blob for blob, _ in old.values()}
    return {path: size for path, (blob, size) in new.items() if path not in old and blob not in moved}


def _large(repo: Repo, tree: str) -> dict[str, tuple[str, int]]:
    found = {}
    for line in repo.top.paths("ls-tree", "-r", "--long", tree):
        entry, _, path = line.partition("\t")
        _, kind, blob, size = entry.split()
        if kind == "blob" and int(size) > LARGE:
            found[repo.relative(path)] = blob, int(size)
    return found
