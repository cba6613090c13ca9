"""`--jobs` and `--worktree`."""

import json
import os
import signal
import sys
import threading
from dataclasses import replace
from decimal import Decimal

import pytest
from host import ADD, BOTH, PRICE, STUBS, alive, bash, claim, feature, solve, unit_test, wait_until, write
from scripts import Scripts, assert_tidy, modules, once

NEGATE = BOTH.replace("return a + b", "raise NotImplementedError")


def test_ready_features_are_built_at_once_and_land_one_commit_each(make_host):
    tests, scripts = modules("one", "two", "last")
    host = make_host("one", "two", feature("last", depends_on=["one", "two"]), feature("add", evidence=[]), files=tests)
    meeting = threading.Barrier(3, timeout=60)
    scripts["add"] = [
        write("tests/test_new.py", unit_test("assert add(1, 1) == 2")),
        claim(evidence=["tests/test_new.py"]),
        *solve(),
    ]
    for id in ("one", "two", "add"):
        scripts[id][0] = lambda first=scripts[id][0]: [meeting.wait(), first][1]
    scripts["last"].insert(0, bash("ls one.py two.py"))
    before, result = host.git("rev-parse", "HEAD"), host.run(heard := Scripts(**scripts), "--jobs", "3")
    assert result.exit_code == 0 and len(host.git("rev-list", f"{before}..").split()) == 4
    assert "No such file" not in heard.heard["last"][1] and host.cli("verify").exit_code == 0
    assert host.listed()["add"]["pawl"] == {"evidence_by": "model"} and "pawl" not in host.listed()["one"]
    assert_tidy(host)


def test_two_features_that_pass_alone_and_fail_together_never_both_land(make_host):
    files = {
        "tests/test_one.py": unit_test("assert glob.glob('*.owner') == ['one.owner']", "import glob"),
        "tests/test_two.py": unit_test("assert 'two.owner' in glob.glob('*.owner')", "import glob"),
    }
    host = make_host("one", "two", files=files)
    landed = (host.root / "one.owner").exists
    scripts = Scripts(one=[write("one.owner", ""), claim()], two=[write("two.owner", ""), once(landed, claim())])
    assert host.run(scripts, "--jobs", "2").exit_code == 1
    assert host.statuses() == {"one": "done", "two": "blocked"} and "tests/test_one.py" in scripts.heard["two"][2]
    assert_tidy(host)


def test_a_conflict_goes_back_to_the_agent_and_costs_no_attempt(make_host):
    host = make_host("add", "negate", files={"NEWS": "-\n"})
    first = [write("NEWS", "add\n"), *solve()]
    landed = once(lambda: host.read("NEWS") == "add\n", claim())
    second = [
        write("NEWS", "negate\n"),
        write("sums.py", NEGATE),
        landed,
        claim(),
        write("NEWS", "add\nnegate\n"),
        claim(),
    ]
    assert host.run(scripts := Scripts(add=first, negate=second), "--jobs", "2").exit_code == 0
    assert (
        "conflict markers in: NEWS" in scripts.heard["negate"][3] and "still has conflict" in scripts.heard["negate"][4]
    )
    assert (host.read("NEWS"), host.read("sums.py")) == ("add\nnegate\n", BOTH)
    assert_tidy(host)


def test_the_ceiling_holds_across_jobs(make_host):
    tests, _ = modules("one", "two", "three")
    host = make_host("one", "two", "three", files=tests, rails={"max_cost_usd": 0.7})
    greedy = [replace(bash(f"echo {n}"), output_tokens=10**6) for n in range(50)]
    assert host.run(Scripts(one=greedy, two=greedy, three=greedy), "--jobs", "3").exit_code == 3
    assert Decimal("0.6") < host.model.bill(PRICE) <= Decimal("0.7") and set(host.statuses().values()) == {"pending"}
    assert_tidy(host)


@pytest.mark.parametrize(("how", "jobs"), [(signal.SIGKILL, "2"), (signal.SIGTERM, "1")])
def test_stopped_jobs_leave_no_worktree_and_go_on_where_they_were(make_host, how, jobs):
    tests, scripts = modules("one", "two")
    host, nap = make_host("one", "two", files=tests), f"302.{os.getpid()}"
    scripts["one"].insert(1, bash(f"sleep {nap}"))
    scripts["two"].insert(1, replace(claim(), delay=40))
    host.script(heard := Scripts(**scripts))
    process = host.start("run", "--jobs", "2")
    wait_until(lambda: alive(nap) and len(heard.heard["two"]) == 2)
    process.send_signal(how)
    assert process.wait(30) in (-9, 143)
    if how == signal.SIGTERM:
        assert_tidy(host)
    assert host.run(None, "--jobs", jobs).exit_code == 0 and not alive(nap)
    assert "outcome is unknown" in heard.heard["one"][2] and len(heard.heard["two"]) == 3
    assert_tidy(host)


def test_a_worktrees_tests_import_its_own_code_and_not_the_checkouts(make_host, tmp_path):
    import venv

    files = {"lib/deep.py": "DONE = False\n", "tests/test_deep.py": unit_test("assert deep.DONE", "import deep")}
    host = make_host("deep", files=files)
    venv.create(tmp_path / "env", symlinks=True)
    site = tmp_path / f"env/lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
    (site / "editable.pth").write_text(str(host.root / "lib"))
    os.environ["PATH"] = f"{tmp_path / 'env/bin'}:{os.environ['PATH']}"
    assert host.run([write("lib/deep.py", "DONE = True\n"), claim()], "--jobs", "2").exit_code == 0


def test_worktree_works_on_a_branch_while_the_user_keeps_a_dirty_tree(make_host):
    host = make_host("add")
    head, listed = host.git("rev-parse", "HEAD"), json.dumps({"features": [feature("add"), feature("negate")]})
    host.put({"sums.py": STUBS + "# mine\n", "feature_list.json": listed})
    assert host.run(solve(), "--worktree", "--feature", "add").exit_code == 0
    assert host.git("show", "pawl/work:sums.py") == ADD.strip() and host.events("feature_ended")
    assert host.run(solve(BOTH), "--worktree", "--jobs", "2").exit_code == 0
    assert host.git("log", "-3", "--format=%s", "pawl/work").splitlines()[::2] == [
        "feat: write negate",
        "chore: record the plan",
    ]
    assert (host.git("rev-parse", "HEAD"), host.read("sums.py"), host.read("feature_list.json")) == (
        head,
        STUBS + "# mine\n",
        listed,
    )
    assert len(host.git("worktree", "list").splitlines()) == 1


def test_worktree_says_what_it_leaves_out_and_where_it_cannot_work(make_host):
    host = make_host("add")
    assert "lacks" not in host.run(solve(), "--worktree").stderr
    host.put({"feature_list.json": json.dumps({"features": [feature("add"), feature("negate")]})})
    assert "lacks negate" in host.run([], "--worktree").stderr
    host.git("switch", "--force", "pawl/work")
    assert "You are on pawl/work" in host.run([], "--worktree").stderr
    host.git("checkout", "--orphan", "unborn")
    assert "needs a commit" in host.run([], "--worktree").stderr


def test_an_init_sh_that_needs_an_ignored_file_is_explained(make_host):
    result = make_host(files={"init.sh": "cat mine.ignored\n", "mine.ignored": ""}).run([], "--jobs", "2")
    assert result.exit_code == 2 and "none of your ignored files" in result.stderr
