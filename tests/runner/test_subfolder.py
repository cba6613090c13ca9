"""A kit in a subfolder of a monorepo."""

import copy
import os
import random
from contextlib import ExitStack

import pytest
from host import ADD, STUBS, bash, claim, feature, solve, unit_test, write
from repos import make_repo, put

from pawl.testing import call
from pawl.workspace.git import Repo
from pawl.workspace.places import find_root, state_dir

API, WEB = "services/my é api", "web"
SHARED = {"shared/numbers.txt": "1\n", "uv.lock": "old\n", ".gitignore": "*.ignored\n"}


def move_down(host, *folders):
    """Make the host's project into one for each folder of a larger repository. Returns a host for each."""
    files = {name: host.read(name) for name in host.git("ls-files").split()}
    host.git("rm", "-rq", ".")
    moved = [copy.copy(host) for _ in folders]
    for kit, folder in zip(moved, folders, strict=True):
        kit.root = host.root / folder
        kit.put(files)
    host.put(SHARED)
    host.commit()
    return moved


def test_the_nearest_kit_is_the_root_and_a_lone_agent_yaml_is_not_one(tmp_path):
    kit = {"agent.yaml": "", "feature_list.json": "[]"}
    root = make_repo(tmp_path, {**kit, "deploy/agent.yaml": "", "a/b/src/c.py": "", "a-b/init.sh": ""})
    for folder in ("a/b", "a%2Fb"):
        put(root / folder, kit)
    assert [find_root(root / start) for start in ("a/b/src", "a", "deploy", "a-b")] == [root / "a/b", root, root, root]
    assert len({state_dir(root / folder) for folder in (".", "a/b", "a%2Fb")}) == 3


def test_paths_start_from_the_kits_folder_and_trees_stay_whole(tmp_path):
    chance, names = random.Random(13), ["a/b/x", "a/b/c/x", "a/bb/x", "a/x", "x", "é [1]/x", "a/b/*"]
    root = make_repo(tmp_path, dict.fromkeys(names, "old"))
    repo, top = Repo(root / "a/b"), Repo(root)
    for number in range(5):
        edited = chance.sample(names, 3)
        put(root, dict.fromkeys(edited, str(number)))
        paths = [os.path.relpath(name, "a/b") for name in edited]
        tree = repo.with_files("HEAD", paths)
        assert tree == top.with_files("HEAD", edited) == repo.with_paths("HEAD", tree, paths)
        assert sorted(repo.changes("HEAD", tree)) == sorted(repo.status()[0]) == sorted(paths)
        assert repo.content(tree, paths[0]) == str(number).encode()
        assert top.content(repo.with_content(tree, paths[1], b"new"), edited[1]) == b"new"
        top.git("checkout", ".")


def test_a_run_builds_proves_and_lands_from_the_folder(any_host):
    test = unit_test("assert add(2, 3) == 5 and open('made.ignored').read() == open('../../top.ignored').read()")
    host = any_host(files={"tests/test_add.py": test, "init.sh": "#!/bin/sh\ncp own.ignored made.ignored\n"})
    [api] = move_down(host, API)
    host.put({"top.ignored": "1", f"{API}/own.ignored": "1", "shared/notes.md": "Mine"})
    put(host.root, {".git/hooks/pre-commit": "#!/bin/sh\ntest -d shared\n"})
    outside = bash("echo 2 > ../../shared/numbers.txt; echo new > ../../uv.lock; git init -q; touch ../extra")
    result = api.finish([outside, *solve()])
    assert result.features["add"]["status"] == "done"
    assert api.read("sums.py") == ADD
    assert "../../shared/numbers.txt (it is outside services/my é api/" in api.cli("trace").stdout
    landed = host.git("-c", "core.quotePath=false", "show", "--format=", "--name-only").splitlines()
    assert landed == [f"{API}/feature_list.json", f"{API}/sums.py", "uv.lock"]
    assert host.git("status", "--porcelain") == "?? shared/notes.md"
    assert "tests/test_add.py" in api.model.sent(0)
    assert "of a larger repository" in api.model.sent(0)
    assert "api/tests" not in api.model.sent(0)


@pytest.mark.slow
def test_an_uncommitted_kit_is_the_plan_and_every_command_works_from_below_it(make_host):
    host = make_host(feature("add", may_change=["../../shared/"]), "negate")
    [api] = move_down(host, API)
    host.git("rm", "-q", "--cached", f"{API}/agent.yaml", f"{API}/feature_list.json")
    host.git("commit", "-qm", "No kit yet")
    assert api.cli("doctor", cwd="tests").exit_code == 0
    assert api.run([bash("echo 2 > ../../shared/numbers.txt"), *solve()], "--feature", "add").exit_code == 0
    assert host.clean()
    assert host.read("shared/numbers.txt") == "2\n"
    assert "| +2 " in api.cli("report", "--markdown", cwd="tests").stdout  # a line in each file
    api.put({"sums.py": ADD.replace("raise NotImplementedError", "return -a")})
    assert api.cli("prove", "negate", cwd="tests").exit_code == 0
    host.commit()
    verified = api.cli("verify", "--fresh", cwd="tests")
    assert verified.exit_code == 0, verified.output
    assert api.cli("add", "One more", "--id", "more", cwd="tests").exit_code == 0
    assert api.statuses() == {"add": "done", "negate": "done", "more": "pending"}
    assert api.cli("clean").exit_code == 0
    assert not host.checkouts()


@pytest.mark.slow
def test_two_kits_keep_their_waiting_commits_saved_work_and_history_apart(make_host):
    host = make_host("add", "negate")
    api, web = move_down(host, API, WEB)
    for kit in (api, web):
        failed = [write("tried.txt", kit.root.name), call("give_up", reason=f"Stuck in {kit.root.name}")]
        result = kit.run([*solve(f"# {kit.root.name}\n{ADD}"), *failed], "--worktree")
        assert [each["status"] for each in result.report["features"]] == ["done", "blocked"]
    assert result.report["branch"] == "pawl/work-2"
    assert "Stuck in my" not in web.model.sent(0)
    assert host.git("diff", "--name-only", "main", "pawl/work-2").split() == ["web/feature_list.json", "web/sums.py"]
    assert api.cli("apply", "negate").exit_code == 0
    assert api.read("tried.txt") == api.root.name
    assert not (web.root / "tried.txt").exists()
    api.run([])
    assert (api.read("sums.py"), web.read("sums.py")) == (f"# {api.root.name}\n{ADD}", STUBS)
    web.run([])
    assert web.read("sums.py") == f"# web\n{ADD}"
    assert host.git("branch", "--list", "pawl/*") == ""


@pytest.mark.slow
def test_two_kits_run_at_once(make_host):
    host = make_host()
    api, web = move_down(host, API, WEB)

    def run_the_other():
        with ExitStack() as web.closing:
            url = os.environ["ANTHROPIC_BASE_URL"]
            web.script(solve())
            assert web.start().wait() == 0
            os.environ["ANTHROPIC_BASE_URL"] = url

    api.meanwhile(run_the_other, [write("sums.py", ADD), claim()])
    assert api.run().exit_code == 0
    assert (api.statuses(), web.statuses()) == ({"add": "done"}, {"add": "done"})
    assert host.clean()


def test_a_folder_that_git_ignores_is_refused(make_host):
    host = make_host()
    [api] = move_down(host, API)
    host.git("rm", "-rq", "--cached", "services")
    host.put({".gitignore": "services/\n"})
    host.commit()
    assert "git ignores feature_list.json" in api.run([]).stderr
