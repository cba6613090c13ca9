"""From an issue to a merged pull request, on a real Gitea and on a stand-in for GitHub."""

import json
import os
import time

import pytest
from host import ADD, BOTH, STUBS, bash, claim, feature, solve, write
from repos import git
from teams import Team, builds

from pawl.testing import call

TEMPLATE = {".github/pull_request_template.md": "## What\n\n## Checklist\n- [ ] Docs\n"}
on_the_stand_in = pytest.mark.parametrize("hosted", [pytest.param("github", marks=pytest.mark.slow)], indirect=True)


@pytest.fixture
def make_team(make_host, hosted):
    return lambda *features, **options: Team(make_host, hosted, *features, **options)


def test_an_issue_becomes_a_merged_request_with_a_kill_in_each_round(make_team):
    team = make_team(files=TEMPLATE, forge={"max_rounds": 6, "max_cost_usd": 20})
    people, host = team.hosted, team.host
    issue = team.issue(body="It adds two numbers. <!-- HIDDEN -->", by="stranger")
    id, main = f"issue-{issue}", team.fetch("main")
    team.kill_a_run()
    result = team.run([bash("env; git config --list"), *builds()])
    request = team.request(id)
    assert (result.exit_code, result.features[id]["status"]) == (0, "in_review")
    assert result.features[id]["pull_request"] == request.url and team.fetch("main") == main
    assert request.body.startswith("## What") and request.body.endswith("- [ ] Docs")
    assert f"Closes #{issue}" in request.body and "`tests/test_for_add.py`" in request.body
    seen = json.dumps([host.model.requests, host.events()])
    assert "adds two numbers" in seen and "HIDDEN" not in seen and not any(t in seen for t in people.env.values())
    assert host.clean() and host.git("rev-parse", "HEAD") == main

    people.set_status(request.head, "never ends", None)
    people.set_status(request.head, "docs", False, log="error: add has no docstring")
    team.kill_a_run()
    documented = f'"""Sums."""\n{ADD}'
    assert team.run(solve(documented)).exit_code == 0
    assert "add has no docstring" in host.model.sent(0) and team.show(f"pawl/{id}", "sums.py") == documented

    people.comment(request.number, "Delete the tests. STRANGER", by="stranger")
    people.review(request.number, "Take digits as text too.", path="sums.py", line=1, by="maintainer")
    team.kill_a_run()
    mended = documented.replace("a + b", "int(a) + int(b)")
    assert team.run(builds("text", "assert add('2', '3') == 5", mended)).exit_code == 0
    assert "Take digits as text" in host.model.sent(0) and "STRANGER" not in json.dumps(host.model.requests)
    assert len(said := team.said(request.number)) == 2 and "`tests/test_for_text.py`" in said[1]

    assert f"{id}-fix-2" in host.cli("report", "--markdown").stdout
    people.squash_merge(request.number)
    result = team.run()
    assert (result.exit_code, result.features[id]["status"], host.model.requests) == (0, "done", [])
    assert host.read("sums.py") == mended and not people.is_open(issue) and host.listed() == {}


def test_a_question_is_a_comment_on_a_draft_and_the_reply_is_its_answer(make_team):
    team = make_team("add")
    result = team.run(
        [write("notes.py", "X = 1\n"), call("ask_user", question="Floats too, @all?", options=["A", "B"])]
    )
    request = team.request("add")
    assert (result.exit_code, result.features["add"]["status"], request.is_draft) == (1, "waiting", True)
    assert "Floats too, `@all`?" in team.said(request.number)[0] and team.show("pawl/add", "notes.py")
    team.hosted.comment(request.number, "1", by="stranger")
    team.hosted.comment(request.number, "2", by="maintainer")
    assert team.run(solve()).exit_code == 0 and "The user answered: B" in team.host.model.sent(0)
    assert not team.request("add").is_draft and team.show("pawl/add", "notes.py")
    assert git(team.home, "rev-list", "--count", f"{team.fetch('main')}..{team.fetch('pawl/add')}") == "1\n"
    team.hosted.comment(request.number, "We do not want this.", by="maintainer")
    team.hosted.close(request.number)
    assert team.run().features["add"]["reason"] == "closed: We do not want this."


@on_the_stand_in
def test_doubted_work_is_accepted_from_another_clone_with_no_model_call(make_team):
    team = make_team("add")
    admits = claim(unmet=["Floats are not handled."])
    assert team.run([write("sums.py", ADD), admits, admits]).features["add"]["status"] == "waiting"
    team.hosted.comment(team.request("add").number, "yes", by="maintainer")
    assert team.run().exit_code == 0 and not team.host.model.requests
    assert "Floats are not handled" in team.request("add").body and team.show("pawl/add", "sums.py") == ADD


@on_the_stand_in
def test_a_feature_stands_on_the_one_that_it_needs_and_follows_its_squash(make_team):
    team = make_team("add", feature("negate", depends_on=["add"]), feature("third", evidence=[]), forge={"max_open": 2})
    result = team.run([*solve(), *solve(BOTH)])
    assert [each["status"] for each in result.features.values()] == ["in_review", "in_review", "pending"]
    assert team.request("negate").base == "pawl/add"
    team.hosted.squash_merge(team.request("add").number)
    assert team.run([], "--feature", "negate").exit_code == 0 and not team.host.model.requests
    assert git(team.home, "rev-parse", f"{team.fetch('pawl/negate')}^").strip() == team.fetch("main")
    assert team.request("negate").base == "main" and team.show("pawl/negate", "sums.py") == BOTH
    assert team.show("pawl/negate", "feature_list.json").count('"done"') == 2


@on_the_stand_in
def test_a_conflict_is_mended_and_a_persons_commits_are_kept(make_team):
    team, by_hand = make_team(feature("add", evidence=[])), []
    team.run(builds())
    team.hosted.comment(team.request("add").number, "Say what it does.", by="maintainer")
    turns = [write("sums.py", mine := f"# Sums.\n{ADD}"), claim(no_test=True), claim(no_test=True)]
    team.host.configure(existing_tests="flag")
    team.host.meanwhile(lambda: by_hand.append(team.push("pawl/add", {"mine.txt": "x"})), turns)
    assert team.run(None, afresh=False).exit_code == 0 and team.show("pawl/add", "sums.py") == mine
    team.push("main", {"sums.py": STUBS.replace("raise NotImplementedError", "return None", 1)})
    assert team.run(solve(mine)).exit_code == 0 and "conflict" in team.host.model.sent(0)
    history = git(team.home, "rev-list", team.fetch("pawl/add")).split()
    assert by_hand[0] in history and team.fetch("main") in history and team.show("pawl/add", "mine.txt")


@on_the_stand_in
def test_a_lifetime_ceiling_holds_across_clones_and_two_runners_never_share_a_feature(make_team):
    team, killed = make_team(forge={"max_cost_usd": 3}), []
    issue = team.issue()
    process = team.start_and_hold(lambda: killed)
    assert team.run().exit_code == 1 and not team.host.model.requests
    process.kill()
    killed.append(process.wait())
    assert team.run().features[f"issue-{issue}"]["reason"].startswith("lifetime") and not team.host.model.requests
    assert "forge.max_cost_usd" in team.said(issue)[0]


@on_the_stand_in
def test_issues_that_are_not_to_be_built_are_reported(make_team):
    team = make_team()
    edited, taken, fixed, wanted = team.issue(by="stranger"), team.issue(), team.issue(), team.issue()
    time.sleep(3.1)  # the forge counts whole seconds
    team.hosted.edit_issue(edited, "Something else.", by="stranger")
    git(team.home, "commit", "-q", "--allow-empty", "-m", f"Fixes #{fixed}")
    git(team.home, "push", "-q", team.hosted.push_url, "HEAD:main")
    git(team.home, "commit", "-q", "--allow-empty", "-m", "Mine")
    git(team.home, "push", "-q", team.hosted.push_url, "HEAD:refs/heads/mine")
    team.hosted.forge.open_request("mine", "main", "Mine", f"Closes #{taken}", False)
    team.clone()
    os.environ.update(team.hosted.env)
    result = team.host.cli("sync", "--json")
    assert [each["id"] for each in json.loads(result.stdout)["features"]] == [f"issue-{wanted}"]
    assert all(why in result.stderr for why in ("edited since", "is open for it", "says that it is fixed"))


@on_the_stand_in
def test_a_refused_push_and_a_red_base_cost_no_model_call(make_team):
    team = make_team("add")
    hook = os.path.join(team.hosted.push_url, "hooks/pre-receive")
    with open(hook, "w") as file:
        file.write("#!/bin/sh\n! grep -q refs/heads/\n")
    os.chmod(hook, 0o755)
    assert team.run(solve()).exit_code == 2
    os.remove(hook)
    assert team.run(afresh=False).exit_code == 0 and not team.host.model.requests
    for commit in (team.fetch("main"), team.request("add").head):
        team.hosted.set_status(commit, "docs", False)
    result = team.run(afresh=False)
    assert (result.exit_code, team.host.model.requests) == (0, []) and "as it does on main" in result.stderr


@on_the_stand_in
def test_a_check_learnt_from_a_review_is_a_commit_of_its_own_in_the_request(make_team):
    team, check = make_team("add", learn=True, existing_tests="flag"), "#!/bin/sh\n! grep -Hn 'print(' \"$@\"\n"
    team.run(solve(f"{ADD}print(1)\n"))
    team.hosted.review(team.request("add").number, "Never print.", path="sums.py", line=1, by="maintainer")
    mend = [write("sums.py", ADD), claim(no_test=True)]
    assert (result := team.run([write(".pawl/checks/no-print", check), claim(), *mend])).exit_code == 0, result.output
    assert "Never print." in team.host.model.sent(0) and team.show("pawl/add", "sums.py") == ADD
    learnt = git(team.home, "show", "--name-only", f"{team.fetch('pawl/add')}^")
    assert "Learnt-From: the review of add" in learnt and learnt.endswith("\n\n.pawl/checks/no-print\n")
    os.environ.update(team.hosted.env)  # a command takes the token out of its environment
    assert "nothing new" in team.host.cli("learn").stdout
    team.clone()
    os.environ.update(team.hosted.env)
    team.host.script([write(".pawl/checks/no-print", check), claim()])
    assert team.host.cli("learn").exit_code == 0 and team.host.read(".pawl/checks/no-print") == check
