"""What Pawl remembers of git's answers."""

from repos import commit, make_repo, put

from pawl.workspace.git import Repo


def test_a_name_is_looked_up_each_time_and_an_id_keeps_its_answer(tmp_path):
    repo = Repo(make_repo(tmp_path, {"a": "old"}))
    first = repo.resolve("HEAD")

    def answers(revision):
        return repo.tree(revision), repo.entries(revision), repo.content(revision, "a"), repo.changes(first, revision)

    before = answers("HEAD")
    assert answers(first) == before
    put(tmp_path, {"a": "new"})
    commit(tmp_path)
    assert answers(first) == before
    assert all(new != old for new, old in zip(answers("HEAD"), before, strict=True))


def test_an_object_that_was_missing_is_found_once_it_is_fetched(tmp_path):
    here, there = Repo(make_repo(tmp_path / "here", {})), Repo(make_repo(tmp_path / "there", {"a": "text"}))
    theirs = there.resolve("HEAD")
    assert here.content(theirs, "a") == b""
    here.git("fetch", "--quiet", str(there.root))
    assert here.content(theirs, "a") == b"text"
