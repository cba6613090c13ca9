"""`--jobs`, and landing in batches."""

import json
import os
import signal
import threading
import time
from dataclasses import replace
from decimal import Decimal

import pytest
from host import BOTH, PRICE, alive, bash, claim, feature, solve, unit_test, wait_until, write
from scripts import Scripts, assert_tidy, modules, once

NEGATE = BOTH.replace("return a + b", "raise NotImplementedError")


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize(("how", "jobs"), [(signal.SIGKILL, "2"), (signal.SIGTERM, "1")])
def test_stopped_jobs_go_on_where_they_were(make_host, how, jobs):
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


@pytest.mark.slow
def test_features_that_finish_together_land_as_a_batch_and_a_bad_one_is_found_by_halving(make_host, tmp_path):
    names = ("first", "one", "two", "three", "bad")
    tests, scripts = modules(*names)
    tests["tests/test_apart.py"] = unit_test(
        "assert not (exists('first.py') and exists('bad.py'))", "from os.path import exists"
    )
    host = make_host(*names, files=tests, check=f"echo $(ls *.py) >> {tmp_path}/proven", mode="off")
    # The first to land holds the runner up until the others have finished.
    hold = f"touch {tmp_path}/landing; until [ -e {tmp_path}/go ]; do sleep 0.05; done"
    host.put({".git/hooks/pre-commit": f"#!/bin/sh\ngit diff --cached --quiet && exit\n{hold}\n"})
    for name in names[1:]:
        scripts[name][1] = once((tmp_path / "landing").exists, claim())

    def ended():
        return sum(path.read_text().count('"type": "session_ended"') for path in host.root.glob(".git/pawl/runs/*"))

    def release():
        try:
            wait_until(lambda: ended() >= len(names))
            time.sleep(2)
        finally:
            (tmp_path / "go").touch()

    threading.Thread(target=release, daemon=True).start()
    assert host.run(Scripts(**scripts), "--jobs", "5").exit_code == 1
    assert host.statuses() == {**dict.fromkeys(names, "done"), "bad": "blocked"}
    checked = [set(line.split()) - {"sums.py", "first.py"} for line in (tmp_path / "proven").read_text().splitlines()]
    landings = checked[1 + len(names) :]  # the check ran once before any work, and once in each session
    assert landings[:2] == [{"one.py", "two.py", "three.py", "bad.py"}, {"one.py", "two.py"}]
    assert len(host.git("log", "--format=%s", "--grep=^Proof: ").splitlines()) == 4


@pytest.mark.slow
def test_a_feature_that_was_satisfied_on_an_old_tip_is_looked_at_again(make_host):
    slow = (
        "for i in $(seq 600); do grep -q 'a + b' sums.py '{}/sums.py' && break; sleep 0.1; done; ! grep 'a + b' sums.py"
    )
    host = make_host("add", mode="off")
    host.put(
        {"feature_list.json": json.dumps([feature("add"), feature("stub", evidence=[], check=slow.format(host.root))])}
    )
    assert host.run(Scripts(add=solve(), stub=[]), "--jobs", "2").exit_code == 1
    assert [each["status"] for each in json.loads(host.read("feature_list.json"))] == ["done", "blocked"]


@pytest.mark.slow
def test_each_checkout_has_its_number(make_host):
    tests, scripts = modules("one", "two")
    host, meeting = make_host("one", "two", files=tests), threading.Barrier(2, timeout=60)
    for id in scripts:
        scripts[id].insert(0, lambda id=id: [meeting.wait(), bash(f"echo $PAWL_CHECKOUT > {id}.number")][1])
    assert host.run(Scripts(**scripts), "--jobs", "2").exit_code == 0
    assert {host.read("one.number"), host.read("two.number")} == {"0\n", "1\n"}
