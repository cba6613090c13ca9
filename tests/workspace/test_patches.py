"""Patches from real git, with the names and lines that trip a parser."""

import pytest
from repos import git, put

from pawl.report.page.changes import read_changes
from pawl.workspace.git import Repo
from pawl.workspace.packages.declared import changed_lines


@pytest.fixture
def commit(tmp_path):
    git(tmp_path, "init", "-q")

    def make(files):
        put(tmp_path, files)
        git(tmp_path, "add", "--all")
        git(tmp_path, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Change")
        return git(tmp_path, "rev-parse", "HEAD").strip()

    return make


def test_each_file_of_a_commit_has_its_path_remark_and_counts(tmp_path, commit):
    commit({"plan b/é.sql": "-- a\nb", "old": "same\n" * 9, "gone": "x\n", "run": "r\n", "empty": "", "bin": b"\0a"})
    (tmp_path / "old").rename(tmp_path / "plan b/new")
    (tmp_path / "gone").unlink()
    (tmp_path / "run").chmod(0o755)
    head = commit({"plan b/é.sql": "++ a\r\n\f@@\n", 'say "hi"': "", "empty": "e\n", "bin": b"\0b"})
    files = read_changes(Repo(tmp_path), [head], [])[head].files
    assert [file[:4] for file in files] == [
        ("bin", "binary", 0, 0),
        ("empty", "", 1, 0),
        ("gone", "deleted", 0, 1),
        ("plan b/new", "was old", 0, 0),
        ("plan b/é.sql", "", 2, 2),
        ("run", "mode 755", 0, 0),
        (r'"say \"hi\""', "new", 0, 0),
    ]
    assert [kind for kind, _ in files[4].lines] == ["hunk", "removed", "removed", "hunk", "added", "added"]


def test_a_manifests_changed_lines_include_those_that_look_like_headers(tmp_path, commit):
    old = commit({"plan b/requirements.txt": "--pre\nsix\n", "requirements.txt": "idna\n"})
    (tmp_path / "requirements.txt").unlink()
    new = commit({"plan b/requirements.txt": "six==1\n"})
    expected = "plan b/requirements.txt:\n---pre\n-six\n+six==1\nrequirements.txt:\n-idna"
    assert changed_lines(Repo(tmp_path), old, new) == expected
