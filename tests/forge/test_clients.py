"""What both clients promise, on a real Gitea and on the stand-in for GitHub. On both, a page holds two items."""

from base64 import b64encode

import pytest
from forges import client
from repos import commit, git, make_repo, put

from pawl.core.errors import PawlError

TEXT = 'Zoë said "$(no)" & <b>%s</b>\n\n    `code`'


def push(hosted, root, *branches):
    """Push main, and branches that each add a file to it. Returns their commits."""
    make_repo(root, {"README.md": "Hello.\n"})
    for number, branch in enumerate(branches):
        git(root, "switch", "-qc", branch, "main")
        put(root, {f"{number}.txt": "one\ntwo\n"})
        commit(root)
    hosted.push(root, "main", *branches)
    return git(root, "rev-parse", "main", *branches).split()


def test_only_writers_can_write(hosted):
    users = ["maintainer", "pawl", "stranger", "gone", "github-actions[bot]", "gitea-actions", ""]
    assert list(filter(hosted.forge.can_write, users)) == ["maintainer", "pawl"]


def test_issues_with_a_label_and_their_comments(hosted):
    numbers = [hosted.open_issue(f"Issue {each}", TEXT if each else "", by="stranger") for each in range(5)]
    assert hosted.forge.issues("agent") == []  # no such label yet
    for number in numbers[:4]:
        hosted.label(number, "agent")
    hosted.close(numbers[3])
    for text in ("a", "b", "c"):
        hosted.comment(numbers[1], text, by="stranger")
    hosted.forge.comment(numbers[1], TEXT)
    hosted.unlabel(numbers[1], "agent")
    hosted.label(numbers[1], "agent", by="stranger")
    hosted.label(numbers[1], "bugs, small")
    hosted.edit_issue(numbers[2], "Edited.", by="stranger")

    issues = hosted.forge.issues("agent")
    assert [(each.number, each.title, each.body, each.author, each.labeller) for each in issues] == [
        (numbers[0], "Issue 0", "", "stranger", "maintainer"),
        (numbers[1], "Issue 1", TEXT, "stranger", "stranger"),
        (numbers[2], "Issue 2", "Edited.", "stranger", "maintainer"),
    ]
    assert issues[2].labelled <= issues[2].updated
    assert [each.number for each in hosted.forge.issues("bugs, small")] == [numbers[1]]
    said = [(each.author, each.text) for each in hosted.forge.comments(numbers[1])]
    assert said == [("stranger", "a"), ("stranger", "b"), ("stranger", "c"), ("pawl", TEXT)]


def test_a_request_from_draft_to_merge(hosted, tmp_path):
    forge, (_, head, _, _) = hosted.forge, push(hosted, tmp_path, "pawl/a", "pawl/b", "pawl/c")
    issue = hosted.open_issue("Add a", "Please.")
    assert forge.default_branch() == "main"
    assert forge.request_from("pawl/a", "main") is None
    closed = forge.open_request("pawl/a", "main", "First try", "", False)
    hosted.close(closed.number)
    opened = forge.open_request("pawl/a", "pawl/b", "Add a", TEXT, True)
    assert opened[2:] == ("open", "Add a", TEXT, "pawl/b", head, True)
    others = [forge.open_request(branch, "main", branch, "", False) for branch in ("pawl/b", "pawl/c")]
    assert sorted(forge.open_requests()) == [opened, *others]
    assert forge.request(closed.number).state == "closed"
    hosted.label(opened.number, "agent")
    assert forge.issues("agent") == []

    forge.edit_request(others[0], "main", "Wait.", True)
    assert forge.request(others[0].number) == others[0]._replace(body="Wait.", is_draft=True)
    forge.edit_request(opened, "main", f"Closes #{issue}", False)
    ready = opened._replace(base="main", body=f"Closes #{issue}", is_draft=False)
    assert forge.request_from("pawl/a", "main") == ready

    hosted.squash_merge(opened.number)
    assert forge.request(opened.number) == forge.request_from("pawl/a", "main") == ready._replace(state="merged")
    assert not hosted.is_open(issue)
    assert not git(tmp_path, "ls-remote", hosted.url, "refs/heads/pawl/a")
    git(tmp_path, "fetch", "-q", hosted.url, "main")
    assert git(tmp_path, "show", "FETCH_HEAD:0.txt") == "one\ntwo\n"


def test_reviews_and_checks(hosted, tmp_path):
    forge, (base, _) = hosted.forge, push(hosted, tmp_path, "pawl/a")
    number = forge.open_request("pawl/a", "main", "Add a", "", False).number
    hosted.comment(number, "Not a review.")
    hosted.review(number, "As a whole.")
    hosted.review(number, "Looks good.", approve=True)
    hosted.review(number, TEXT, path="0.txt", line=2, by="stranger")
    hosted.review(number, "One thing.", path="0.txt", line=1, approve=True)
    hosted.review(number, "Not sent yet.", path="0.txt", line=1, by="pawl", submit=False)
    reviews = forge.reviews(number)
    assert [(each.author, each.text, each.place) for each in reviews] == [
        ("maintainer", "As a whole.", ""),
        ("stranger", TEXT, "0.txt:2"),
        ("maintainer", "One thing.", "0.txt:1"),
    ]
    assert len({each.id for each in reviews + forge.comments(number)}) == 4

    git(tmp_path, "commit", "-q", "--allow-empty", "-m", "More")
    hosted.push(tmp_path, "pawl/a")
    head = git(tmp_path, "rev-parse", "HEAD").strip()
    assert forge.request(number).head == forge.request_from("pawl/a", "main").head == head
    for name, passed in [("lint", False), ("lint", True), ("docs", None), ("types", True), ("style", False)]:
        hosted.set_status(head, name, passed)
    hosted.set_status(head, "tests", False, log="assert 1 == 2")
    checks = sorted(forge.checks(head))
    assert [each[:2] for each in checks] == [
        ("docs", "running"),
        ("lint", "passed"),
        ("style", "failed"),
        ("tests", "failed"),
        ("types", "passed"),
    ]
    assert "assert 1 == 2" in checks[3].summary + forge.log(checks[3])
    assert forge.log(checks[2]) == ""
    assert forge.checks(base) == []


def test_a_wrong_token_or_repository_is_named(hosted):
    with pytest.raises(PawlError, match=f"401.*\n.*expired.*{next(iter(hosted.env))}") as raised:
        client(hosted, token="wrong-token").default_branch()
    assert "wrong-token" not in str(raised.value)
    with pytest.raises(PawlError, match=r"404.*\nCheck that maintainer/other"):
        client(hosted, url=hosted.url.replace(hosted.repository, "maintainer/other")).default_branch()


def test_the_token_pushes_and_fetches_refs_of_pawls_own(hosted, tmp_path):
    (head,), (token,), ref = push(hosted, tmp_path), hosted.env.values(), "refs/pawl/tickets/a"
    header = f"http.extraHeader=Authorization: Basic {b64encode(f'x-access-token:{token}'.encode()).decode()}"
    git(tmp_path, "-c", header, "push", "--atomic", f"--force-with-lease={ref}:", hosted.url, f"main:{ref}", "main:b")
    git(tmp_path, "-c", header, "fetch", hosted.url, "refs/pawl/*:refs/seen/*")
    assert git(tmp_path, "rev-parse", "refs/seen/tickets/a").strip() == head
