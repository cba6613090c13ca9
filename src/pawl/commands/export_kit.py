"""What travels with a feature to a base that has the kit. `fork` is the last tree that both branches had."""

from pawl.features.current import list_at, with_list
from pawl.features.merge import carried
from pawl.features.selection import with_dependencies
from pawl.memory.files import ATTRIBUTES, FOLDER
from pawl.memory.notes import INDEX
from pawl.workspace.git import Repo
from pawl.workspace.untracked import inside


def with_status(repo: Repo, name: str, tree: str, fork: str, commit: str, id: str) -> str:
    """`tree`, with the feature's entry as `commit` has it, and those of its dependencies that are not done there."""
    listed, proven = list_at(repo, name, tree), list_at(repo, name, commit)
    old, ours, theirs = list_at(repo, name, fork).entries(), proven.entries(), listed.entries()
    for each in with_dependencies(proven, [id]):
        if each.id == id or each.id not in theirs or theirs[each.id].status() != "done":
            listed.put(each.id, carried(old.get(each.id), ours[each.id], theirs.get(each.id)))
    return with_list(repo, tree, name, listed)


def with_memory(repo: Repo, tree: str, fork: str, commit: str) -> str:
    """`tree`, with what `commit` has learnt. Where the base has other notes on a topic, both are kept."""
    learnt = [path for path in repo.changes(f"{commit}^", commit) if inside(path, {FOLDER})]
    for path in dict.fromkeys([*learnt, f"{FOLDER}/{ATTRIBUTES}"] if learnt else []):
        theirs, common, old, new = (repo.content(each, path) for each in (tree, fork, f"{commit}^", commit))
        if path == f"{FOLDER}/{INDEX}":
            tree = repo.with_content(tree, path, _index(theirs, old, new))
        elif theirs in (b"", common, old, new):
            tree = repo.with_paths(tree, commit, [path])
        elif new:
            tree = repo.with_content(tree, path, repo.merge_text(theirs, common, new))
    return tree


def _index(theirs: bytes, old: bytes, new: bytes) -> bytes:
    """Only the lines that changed, since the others may be of notes that stay behind."""
    before, after = old.splitlines(), new.splitlines()
    kept = [line for line in theirs.splitlines() if line in after or line not in before]
    return b"".join(line + b"\n" for line in [*kept, *(line for line in after if line not in (*before, *kept))])
