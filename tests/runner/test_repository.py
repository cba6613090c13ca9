"""The user's repository: its hooks, its odd states and its files all come through a run."""

import os

import pytest
from host import ADD, BOTH, STUBS, bash, solve, unit_test, write
from repos import git, make_repo

from pawl.testing import call
from pawl.workspace.lock import exclusive


def hook(host, script, name="pre-commit"):
    host.put({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})


@pytest.mark.slow
def test_a_commit_hooks_refusal_goes_back_to_the_model(any_host):
    host = any_host()
    hook(host, "! grep TODO sums.py || { echo No loose ends; exit 1; }")
    config = host.read(".git/config")
    assert host.finish([*solve(ADD + "# TODO\n"), *solve()]).exit_code == 0 and "No loose ends" in host.model.told(1)
    assert host.read(".git/config") == config and host.git("log", "-1", "--format=%an %cn") == "Test Test"


REFORMAT = "grep -q 'a + b' sums.py || exit 0; sed -i.ignored 's/a + b/{}/' sums.py; {}"


@pytest.mark.parametrize("ending", ["git add sums.py", "exit 1", "exit 0"])
@pytest.mark.slow
def test_a_hook_that_reformats_is_handled(any_host, ending):
    host = any_host()
    before = host.git("rev-parse", "HEAD")
    hook(host, REFORMAT.format("a+b", ending))
    assert host.finish(solve()).exit_code == 0 and host.clean()
    assert "a+b" in host.git("show", "HEAD:sums.py") and host.git("rev-parse", "HEAD^") == before


@pytest.mark.slow
def test_what_a_hook_makes_of_the_work_is_proven_too(any_host):
    host = any_host()
    hook(host, REFORMAT.format("a - b", "git add sums.py"))
    assert host.finish(solve()).exit_code == 1
    assert "A commit hook changed sums.py, and the result fails. In the whole suite, " in host.model.told(1)
    assert host.statuses() == {"add": "blocked"} and host.read("sums.py") == STUBS and host.clean()


@pytest.mark.parametrize("script", ["echo '# tidied' >> sums.py; git add sums.py", "git diff --cached --quiet"])
@pytest.mark.slow
def test_a_hook_neither_stops_a_change_of_status_nor_slips_code_in_with_it(any_host, script):
    host = any_host(files={"sums.py": ADD})
    hook(host, script)
    assert host.finish([]).exit_code == 0 and host.clean()
    assert host.git("show", "--name-only", "--format=") == "feature_list.json" and host.statuses() == {"add": "done"}


@pytest.mark.slow
def test_with_no_commits_the_users_files_are_named_and_a_plan_alone_is_committed(make_host):
    host = make_host()
    host.git("update-ref", "-d", "HEAD")
    result = host.run([])
    assert result.exit_code == 2 and "sums.py" in result.stderr and "Commit" in result.stderr
    host.git("rm", "-qf", "sums.py", ".gitignore", "tests/test_negate.py")
    host.git("rm", "-qf", "tests/__init__.py")
    host.settings["test"] = "python -m unittest discover -s tests"
    host.put({"agent.yaml": str(host.settings)})
    assert host.run(solve(BOTH)).exit_code == 0 and host.clean()
    assert host.git("log", "--format=%s").splitlines() == ["feat: write add", "chore: record the plan"]


@pytest.mark.slow
def test_a_detached_head_works_from_a_subfolder(make_host):
    host = make_host()
    host.git("checkout", "-q", "--detach")
    host.script(solve())
    result = host.cli("run", cwd="tests")
    assert result.exit_code == 0 and "detached" in result.stderr
    assert host.git("rev-parse", "main") == host.git("rev-parse", "HEAD^") and not host.git("branch", "--show-current")


def test_a_linked_worktree_works_and_leaves_the_main_one_alone(any_host, tmp_path):
    host = any_host()
    main = host.root
    host.git("worktree", "add", "-q", "-b", "side", str(tmp_path / "side"))
    host.root = tmp_path / "side"
    assert host.finish(solve()).exit_code == 0 and host.clean() and host.git("show", "side:sums.py") == ADD.strip()
    assert (main / "sums.py").read_text() == STUBS and not git(main, "status", "--porcelain")


@pytest.mark.slow
def test_a_submodule_can_be_used_and_not_changed(any_host, tmp_path):
    host = any_host()
    library = make_repo(tmp_path / "library", {"real.py": ADD})
    host.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "lib")
    host.commit()
    turns = [write("lib/real.py", ""), bash("echo 1/0 > lib/real.py"), *solve("from lib.real import *\n")]
    assert host.finish(turns).exit_code == 0 and "submodules are other repositories" in host.model.told(0)
    assert host.read("lib/real.py") == ADD and host.clean()


@pytest.mark.parametrize("ending", [[], solve()], ids=["gives up", "succeeds"])
def test_the_users_ignored_files_are_never_deleted_or_committed(any_host, ending):
    mine = {"key.ignored": "mine", "data/deep/rows.csv": "mine"}
    host = any_host(
        files={".gitignore": "*.ignored\ndata/\n", "meddle.sh": ": > .gitignore; git add -A; git commit -m x"}
    )
    host.put(mine)
    assert host.finish([bash("sh meddle.sh"), *ending]).exit_code == (0 if ending else 1) and host.clean()
    assert {path: host.read(path) for path in mine} == mine
    assert not host.git("log", "--branches", "--glob=refs/pawl/saved", "--", *mine)


def test_a_tracked_file_in_an_ignored_folder_is_ordinary_work(any_host):
    host = any_host(files={".gitignore": "vendor/\n", "vendor/real.py": STUBS, "vendor/mine.txt": "mine"})
    host.git("add", "-f", "vendor/real.py")
    host.commit()
    assert host.finish([write("vendor/real.py", ADD), *solve("from vendor.real import *\n")]).exit_code == 0
    assert host.clean() and host.git("ls-files", "vendor") == "vendor/real.py"


@pytest.mark.slow
def test_caches_and_what_tests_write_stay_out_of_commits_with_no_gitignore(any_host):
    host = any_host(files={"tests/test_litter.py": unit_test("open('out.log', 'w').close()")})
    (host.root / ".gitignore").unlink()
    host.commit()
    litter = bash("python -m compileall .; mkdir .pytest_cache node_modules; touch .pytest_cache/a node_modules/a")
    assert host.finish([litter, *solve()]).exit_code == 0 and host.clean()
    assert host.git("show", "--name-only", "--format=").split() == ["feature_list.json", "sums.py"]


@pytest.mark.slow
def test_a_file_may_become_a_folder_and_a_folder_a_link(any_host):
    host = any_host(files={"notes": "a", "docs/a.md": "a"})
    reshape = bash("mv notes n; mkdir notes; mv n notes; mv docs manual; ln -s manual docs")
    assert host.finish([reshape, *solve()]).exit_code == 0 and host.clean()
    assert host.git("ls-files", "notes", "docs", "manual").split() == ["docs", "manual/a.md", "notes/n"]


@pytest.mark.slow
def test_only_the_user_can_tell_git_not_to_look_at_a_file(any_host):
    files = {"local.ini": "shared", "hide.sh": "git update-index --skip-worktree sums.py"}
    host = any_host(files=files, rails={"max_attempts": 2})
    host.git("update-index", "--skip-worktree", "local.ini")
    host.put({"local.ini": "mine"})
    turns = [write("local.ini", ""), bash("sh hide.sh"), call("give_up", reason="Not yet."), *solve()]
    assert host.finish(turns).exit_code == 0 and "not to look at it" in host.model.told(0) and host.clean()
    assert host.git("show", "HEAD:sums.py") == ADD.strip()
    assert (host.read("local.ini"), host.git("show", "HEAD:local.ini")) == ("mine", "shared")


def test_a_second_run_is_refused_naming_the_first(make_host):
    host = make_host()
    with exclusive(host.root, "run"):
        result = host.run(solve())
    assert result.exit_code == 2 and f"`pawl run` (process {os.getpid()}" in result.stderr and not host.model.requests


def test_a_repository_that_the_session_made_in_the_tree_is_committed_as_files(any_host):
    host = any_host()
    assert host.finish([bash("git init -q nested; echo a > nested/a.txt"), *solve()]).exit_code == 0
    assert host.git("show", "HEAD:nested/a.txt") == "a"


@pytest.mark.slow
def test_a_session_that_wrecks_its_checkout_costs_only_its_own_attempt(any_host):
    wreck = "rm .git sums.py; git init -q; mkfifo sums.py; chmod 500 tests; mkdir -p a/b; chmod 0 a/b"
    host = any_host(files={"wreck.sh": wreck}, mode="off", rails={"max_attempts": 2})
    assert host.finish([bash("sh wreck.sh"), call("give_up", reason="Oops."), *solve()]).exit_code == 0
    assert host.read("sums.py") == ADD and host.clean()


def test_pawls_commits_start_no_housekeeping(any_host):
    host = any_host()
    for key, value in {"gc.autoPackLimit": "1", "gc.autoDetach": "false"}.items():
        host.git("config", key, value)
    for name in ("a", "b"):
        host.put({name: name})
        host.git("add", name)
        host.git("-c", "gc.auto=0", "commit", "-m", name)
        host.git("repack")
    assert host.run(solve()).exit_code == 0 and len(list(host.root.glob(".git/objects/pack/*.pack"))) == 2
