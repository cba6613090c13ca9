"""`pawl export`. The pull request goes to a stand-in for gh, and the push to a repository on disk."""

import json
import os
from contextlib import contextmanager

import pytest
from host import ADD, BOTH, STUBS, solve
from repos import commit, git, make_repo, put

from pawl import PawlError
from pawl.commands.export import prepare
from pawl.commands.init import drop_in
from pawl.commands.pull_request import check_ready, open_pull_request
from pawl.features.feature_list import FeatureList
from pawl.memory.memory import Memory
from pawl.runner.messages import PLAN

LINES = "".join(f"{number}\n" for number in range(20))
GH = """#!/bin/sh
[ ! -e "$0.refuses" ] || { echo "not logged in" >&2; exit 4; }
if [ "$2" = list ]; then cat "$0.open" 2>/dev/null || echo []; exit; fi
printf '%s\\n' "$@" > "$0.arguments"
cat > "$0.body"
echo http://127.0.0.1/pull/1
"""


def export(root, name, onto=None, only=()):
    """Without the proof, for which these projects have no tests."""
    done = prepare(root, name, onto, only)
    done.branch.move_to(done.tip)
    return done


def land(root, name, files, trailers="", subject="Add", **fields):
    """A commit of the runner's form."""
    listed = FeatureList(root / "feature_list.json")
    listed.put(name, {"id": name, "status": "done", **fields})
    put(root, {f".pawl/memory/{name}.md": "Learnt.", **files})
    commit(root, f"{subject} {name}\n\nAbout {name}.\n\nFeature: {name}\nProof: proven\n{trailers}")


def rework(root, name, files, trailers=""):
    land(root, name, files, trailers, "Rework", pawl={"feedback": [{"rejected": "Again."}]})


@contextmanager
def on(root, branch):
    git(root, "switch", "-q", branch)
    yield
    git(root, "switch", "-q", "main")


def edit(root, files, message):
    put(root, files)
    git(root, "add", *files)
    git(root, "commit", "-qm", message)


def subjects(root, span):
    return git(root, "log", "--reverse", "--format=%s", span).splitlines()


def files_of(root, revision):
    return git(root, "ls-tree", "-r", "--name-only", "--full-tree", revision).split()


@pytest.fixture
def root(tmp_path):
    root = make_repo(tmp_path / "my repo", {"a.txt": LINES, "Makefile": "all:\n\ttrue"})
    git(root, "branch", "base")
    drop_in(root)
    put(root, {"tests/test_one.py": "one\n", "tests/test_open.py": "open\n"})
    commit(root, PLAN)
    return root


@pytest.fixture
def gh(tmp_path, root, monkeypatch):
    put(tmp_path, {"bin/gh": GH})
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    for remote, owner in {"origin": "me", "upstream": "them"}.items():
        git(tmp_path, "init", "-q", "--bare", f"{owner}/app.git")
        git(root, "remote", "add", remote, str(tmp_path / owner / "app.git"))
        git(root, "push", "-q", remote, "base:refs/heads/trunk")
    return tmp_path / "bin/gh"


@pytest.mark.slow
def test_a_real_runs_commits_are_exported_with_those_that_wait(make_host):
    host = make_host("add", "negate")
    host.run(solve(), "--feature", "add")
    host.run(solve(BOTH), "--worktree")
    host.put({"sums.py": "My own edit"})
    before = host.git("status", "--porcelain", "--branch")
    assert host.cli("export", "ready").exit_code == 0
    assert [host.git("show", f"ready~{back}:sums.py") + "\n" for back in (2, 1, 0)] == [STUBS, ADD, BOTH]
    assert host.git("diff", "--name-only", "ready~2", "ready") == "sums.py"
    assert host.git("log", "-2", "--format=%b", "ready").split() == ["It", "is", "written."] * 2
    assert (host.git("status", "--porcelain", "--branch"), host.read("sums.py")) == (before, "My own edit")


def test_pawls_files_and_blocks_stay_behind_and_the_planned_tests_come_along(root):
    makefile, rules = ((root / name).read_text() for name in ("Makefile", "CLAUDE.md"))
    files = {"Makefile": "# Top\n" + makefile, "CLAUDE.md": rules + "Mine.\n", "init.sh": "more", "b.bin": b"\0\xff"}
    land(root, "one", files, "Evidence: tests/test_one.py::test\nSigned-off-by: Test <test@example.com>")
    put(root, {"notes.txt": "Mine"})
    commit(root, "My notes")
    git(root, "mv", "a.txt", "c.txt")
    land(root, "two", {"run": "#!/bin/sh\n"})
    done = export(root, "ready", "base")
    assert files_of(root, "ready") == ["CLAUDE.md", "Makefile", "b.bin", "c.txt", "run", "tests/test_one.py"]
    assert (git(root, "show", "ready:Makefile"), git(root, "show", "ready:CLAUDE.md")) == (
        "# Top\nall:\n\ttrue",
        "Mine.\n",
    )
    assert git(root, "ls-tree", "ready", "run").startswith("100755")
    message = git(root, "log", "-1", "--format=%B", "ready^").strip()
    assert message == "Add one\n\nAbout one.\n\nSigned-off-by: Test <test@example.com>"
    assert ([each.subject for each in done.copier.left_out()], done.differs) == (
        ["My notes"],
        ["notes.txt", "tests/test_open.py"],
    )


def test_a_base_that_has_moved_is_merged_with_and_what_it_has_or_the_user_reverted_is_skipped(root):
    land(root, "merged", {"new.txt": "new"})
    land(root, "reverted", {"gone.txt": "gone"})
    git(root, "revert", "--no-edit", "HEAD")
    land(root, "kept", {"a.txt": LINES.replace("\n5\n", "\nfive\n")})
    git(root, "switch", "-q", "base")
    put(root, {"new.txt": "new", "a.txt": LINES.replace("\n7\n", "\nseven\n")})
    git(root, "add", "new.txt", "a.txt")
    git(root, "commit", "-qm", "Theirs")
    git(root, "switch", "-q", "main")
    export(root, "ready", "base")
    assert git(root, "log", "--format=%s", "base..ready") == "Add kept\n"
    assert "five\n6\nseven" in git(root, "show", "ready:a.txt")


def test_each_kit_of_a_monorepo_exports_its_own_features(tmp_path):
    root = make_repo(tmp_path, {"api/go.mod": "", "web/package.json": "{}"})
    for name in ("api", "web"):
        drop_in(root / name)
        commit(root, PLAN)
        land(root / name, name, {"code": name, f"../{name}.lock": ""})
    export(root / "api", "ready")
    assert files_of(root, "ready") == ["api.lock", "api/code", "api/go.mod", "web/package.json"]


def test_a_refusal_names_the_cause_and_makes_no_branch(root):
    with pytest.raises(PawlError, match="no feature that base lacks"):
        export(root, "ready", "base")
    put(root, {"a.txt": "Mine\n"})
    commit(root)
    land(root, "one", {"a.txt": "Mine\nand more\n"})
    for name, onto, said in [
        ("ready", "base", r'"Add one" does not apply there, in a\.txt(?s:.*)not a feature'),
        ("ready", "nowhere", "no commit nowhere"),
        ("two words", "base", "does not allow"),
        ("base", "HEAD^", "branch base already"),
    ]:
        with pytest.raises(PawlError, match=said):
            export(root, name, onto)
    assert git(root, "branch", "--format=%(refname:short) %(subject)") == "base Set up\nmain Add one\n"
    with pytest.raises(PawlError, match=r"needs GitHub's `gh`|no remote"):
        check_ready(root)


def test_the_pull_request_covers_every_feature_and_can_be_tried_again(root, gh):
    land(root, "one", {"b": ""}, "Evidence: tests/test_one.py\nFlagged: dependency")
    land(root, "<b>@two</b> `a_b`", {"c": ""})
    gh.with_suffix(".refuses").touch()
    with pytest.raises(PawlError, match="not logged in"):
        open_pull_request(root, export(root, "ready", "origin/trunk"))
    gh.with_suffix(".refuses").unlink()
    assert open_pull_request(root, export(root, "ready", "origin/trunk")) == "http://127.0.0.1/pull/1"
    assert git(root, "rev-parse", "ready") == git(gh.parents[1] / "me/app.git", "rev-parse", "ready")
    assert gh.with_suffix(".arguments").read_text().splitlines()[2:6] == [
        f"--repo={gh.parents[1]}/me/app.git",  # gh itself would choose the remote called upstream
        "--head=ready",
        "--base=trunk",
        "--title=Add one; Add <b>@two</b> `a_b`",
    ]
    body = gh.with_suffix(".body").read_text()
    assert "\n### Add one\n\nAbout one.\n\n- Shown by: tests/test\\_one.py\n- Flagged: dependency\n\n" in body
    assert "### Add \\<b\\>`@two`\\</b\\> `a_b`" in body


def test_a_base_on_another_remote_makes_it_a_pull_request_from_a_fork(root, gh):
    land(root, "one", {"b": ""})
    open_pull_request(root, export(root, "ready", "upstream/trunk"))
    target = [f"--repo={gh.parents[1]}/them/app.git", "--head=me:ready", "--base=trunk"]
    assert gh.with_suffix(".arguments").read_text().splitlines()[2:5] == target
    assert git(gh.parents[1] / "them/app.git", "branch") == "  trunk\n"


def test_chosen_features_bring_those_that_they_depend_on_or_build_on(root):
    land(root, "one", {"b": "1\n"})
    land(root, "two", {"c": "2\n"})
    land(root, "other", {"d": "3\n"})
    land(root, "last", {"b": "1\nmore\n"}, depends_on=["two"])
    export(root, "ready", "base", ["last"])
    assert subjects(root, "base..ready") == ["Add one", "Add two", "Add last"]
    with pytest.raises(PawlError, match="no feature `lost`"):
        export(root, "ready", "base", ["lost"])


def test_a_rework_is_folded_in_and_flags_stay_in_the_message(root):
    land(root, "one", {"b": "first\n"}, "Flagged: dependency\nReason: It adds left-pad.\nSigned-off-by: T <t@t>")
    land(root, "two", {"c": "two\n"})
    export(root, "ready", "base")
    rework(root, "one", {"b": "second\n"})
    tip = export(root, "ready", "base").tip
    assert subjects(root, "base..ready") == ["Add one", "Add two"] and git(root, "show", "ready^:b") == "second\n"
    trailers = git(root, "log", "-1", "--format=%(trailers)", "ready^").strip()
    assert trailers == "Flagged: dependency\nReason: It adds left-pad.\nSigned-off-by: T <t@t>"
    git(root, "config", "user.name", "Another")
    assert export(root, "ready", "base").tip == tip
    land(root, "one", {"c": "two, as one needs it\n"}, subject="Mend")
    export(root, "ready", "base")
    assert subjects(root, "base..ready") == ["Add one", "Add two", "Mend one"]


def test_an_update_keeps_peoples_commits_or_changes_nothing(root, tmp_path):
    land(root, "one", {"b": "first\n"})
    export(root, "team/ready", "base")
    with on(root, "team/ready"):
        edit(root, {"notes": "Mine\n"}, "My notes")
    rework(root, "one", {"b": "second\n"})
    git(root, "worktree", "add", "-q", str(tmp_path / "other"), "team/ready")
    with pytest.raises(PawlError, match="checked out in"):
        export(root, "team/ready", "base")
    git(root, "worktree", "remove", str(tmp_path / "other"))
    export(root, "team/ready", "base")
    assert subjects(root, "base..team/ready") == ["Add one", "My notes"]
    with on(root, "team/ready"):
        edit(root, {"b": "my own\n"}, "My way")
    land(root, "one", {"b": "third\n"})
    with pytest.raises(PawlError, match='"My way" was added to team/ready, and conflicts in b'):
        export(root, "team/ready", "base")
    assert git(root, "show", "team/ready:b") == "my own\n"


def test_a_repeat_updates_the_request_and_keeps_what_a_reviewer_pushed_and_wrote(root, gh):
    land(root, "one", {"b": "first\n"})
    open_pull_request(root, export(root, "ready", "origin/trunk"))
    mine = {"url": "http://127.0.0.1/pull/7", "title": "Add one", "isCrossRepository": False, "headRepositoryOwner": {}}
    mine["body"] = f"Closes 3.\n{gh.with_suffix('.body').read_text()}"
    forks = mine | {"url": "", "isCrossRepository": True, "headRepositoryOwner": {"login": "stranger"}}
    gh.with_suffix(".open").write_text(json.dumps([forks, mine]))
    origin, reviewer = gh.parents[1] / "me/app.git", gh.parents[1] / "reviewer"
    git(root, "clone", "-q", "-b", "ready", "-c", "user.name=R", "-c", "user.email=r@r", str(origin), str(reviewer))
    edit(reviewer, {"notes": "Theirs\n"}, "A suggestion")
    git(reviewer, "push", "-q")
    rework(root, "one", {"b": "second\n"})
    land(root, "two", {"c": ""})
    with pytest.raises(PawlError, match="could not push"):
        open_pull_request(root, export(root, "ready", "origin/trunk"))
    git(root, "fetch", "-q", "origin")
    export(root, "ready", "origin/trunk")
    assert open_pull_request(root, export(root, "ready", "origin/trunk")) == mine["url"]
    assert subjects(origin, "trunk..ready") == ["Add one", "Add two", "A suggestion"]
    assert gh.with_suffix(".arguments").read_text().splitlines()[1:4] == [
        "edit",
        mine["url"],
        "--title=Add one; Add two",
    ]
    body = gh.with_suffix(".body").read_text()
    assert body.startswith("Closes 3.\n") and body.count("### Add one") == body.count("### Add two") == 1


@pytest.mark.parametrize(
    ("merged", "message"),
    [
        ("a = 1\nb = 2\nc = 3\nlast = 'two'\n", "PR 1"),
        ("a = 1\nb = 20\nc = 30\nlast = 'two'\n", "Add one; Add two (#1)"),
    ],
)
def test_squashed_work_is_recognised_and_its_rework_is_not(root, merged, message):
    land(root, "one", {"b": "a = 1\nb = 2\nc = 3\nlast = 'one'\n"})
    land(root, "two", {"b": "a = 1\nb = 2\nc = 3\nlast = 'two'\n"})
    with on(root, "base"):
        edit(root, {"b": merged}, message)
    rework(root, "one", {"b": "import x\na = 1\nb = 2\nc = 3\nlast = 'two'\n"})
    done = export(root, "ready", "base")
    assert (subjects(root, "base..ready"), len(done.copier.merged)) == (["Rework one"], 2)
    assert git(root, "show", "ready:b") == f"import x\n{merged}"


def test_other_work_in_the_same_lines_is_not_taken_for_the_feature(root):
    land(root, "one", {"b": "import os\ndef one():\n    return 1\n"})
    with on(root, "base"):
        edit(root, {"b": "import os\ndef other():\n    return 2\n"}, "Theirs")
    with pytest.raises(PawlError, match="does not apply there"):
        export(root, "ready", "base")


def test_a_revert_counts_after_a_rebase_unless_it_is_reverted_too(root):
    for name, reverts in {"gone": 1, "back": 2}.items():
        land(root, name, {name: "code\n"})
        for _ in range(reverts):
            git(root, "revert", "--no-edit", "HEAD")
    with on(root, "base"):
        edit(root, {"theirs": ""}, "Theirs")
    git(root, "rebase", "-q", "base")
    export(root, "ready", "base")
    assert subjects(root, "base..ready") == ["Add back"]


def test_status_and_memory_travel_to_a_base_with_the_kit_and_join_a_teammates(root):
    FeatureList(root / "feature_list.json").add([{"id": name, "description": "Do it."} for name in ("one", "two")])
    commit(root)
    git(root, "branch", "trunk")
    with on(root, "trunk"):
        FeatureList(root / "feature_list.json").add([{"id": "theirs", "description": "More."}])
        Memory(root, "coder").remember("sums", "Their way.")
        commit(root, "Theirs")
    Memory(root, "coder").remember("early", "Stays behind.", kind="fact")
    land(root, "one", {"b": "1\n"}, description="Do it.")
    Memory(root, "coder").remember("sums", "Our way.")
    Memory(root, "coder").remember("late", "Travels.", kind="fact")
    land(root, "two", {"c": "2\n"}, description="Do it.")
    export(root, "ready", "trunk", ["two"])
    with on(root, "ready"):
        statuses = {each.id: each.status for each in FeatureList(root / "feature_list.json").features}
        recalled = Memory(root, "coder").recall()
    assert statuses == {"one": "pending", "two": "done", "theirs": "pending"}
    assert all(words in recalled for words in ("Their way.", "Our way.", "Travels.")) and "behind" not in recalled
    with on(root, "trunk"):
        git(root, "merge", "-q", "--squash", "ready")
        edit(root, {"c": "All rewritten by the reviewer\n"}, "PR 2")
    export(root, "next", "trunk")
    assert subjects(root, "trunk..next") == ["Add one"]


@pytest.mark.slow
def test_a_tree_that_differs_is_proven_and_gets_no_branch_if_it_fails(make_host):
    host = make_host("add")
    host.git("branch", "base")
    host.put({"plus.py": "from operator import add as plus\n"})
    host.commit()
    host.put({"sums.py": "from plus import plus as add\n"})
    FeatureList(host.root / "feature_list.json").update("add", status="done")
    commit(host.root, "Add add\n\nFeature: add\nProof: proven\nFlagged: size")
    refused = host.cli("export", "ready", "--onto", "base")
    assert (
        refused.exit_code == 2 and "No module named 'plus'" in refused.stderr and not host.git("branch", "-l", "ready")
    )
    host.put({"sums.py": ADD})
    FeatureList(host.root / "feature_list.json").update("add", notes={"feedback": [{"rejected": "No import."}]})
    commit(host.root, "Rework add\n\nFeature: add\nProof: proven")
    made = host.cli("export", "ready", "--onto", "base")
    assert made.exit_code == 0 and "Proving the branch" in made.stderr and "add is flagged: size" in made.stderr
