"""What is particular to Gitea, on the real one."""

import pytest
from forges import client
from repos import git, make_repo
from shells import eventually

from pawl.core.errors import PawlError

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("hosted", ["gitea"], indirect=True)]
WORKFLOW = "on: push\njobs:\n" + "".join(f"  {job}: {{runs-on: any, steps: [run: make]}}\n" for job in "abc")


def test_a_team_that_only_reads_cannot_write(hosted):
    server = hosted.server

    def call(method, path, **body):
        return server.call("maintainer", method, path, **body)

    def add_team(name, code, *users):
        units = {"repo.code": code, "repo.issues": "write", "repo.pulls": "read"}
        team = call("POST", "orgs/acme/teams", name=name, permission="read", units_map=units)["id"]
        for path in ("repos/acme/shop", *(f"members/{user}" for user in users)):
            call("PUT", f"teams/{team}/{path}")

    server.add_user("member", ["write:repository", "read:organization"])
    call("POST", "orgs", username="acme")
    call("POST", "orgs/acme/repos", name="shop")
    url, users = f"{server.url}/acme/shop.git", ["maintainer", "pawl", "member", "stranger"]
    narrow, wide = client(hosted, url=url), client(hosted, server.tokens["member"], url)
    add_team("developers", "write", "maintainer", "member", "pawl")
    assert list(filter(narrow.can_write, users)) == ["maintainer", "pawl", "member"]

    add_team("support", "read", "stranger")
    assert wide.can_write("pawl")
    assert not wide.can_write("stranger")
    with pytest.raises(PawlError, match="read:organization"):
        narrow.can_write("stranger")


def test_the_owners_token_reads_the_log_of_each_job_in_actions(hosted, tmp_path):
    """The test plays the runner, over the runners' protocol."""
    headers = {}

    def runner(method, **body):
        url = f"{hosted.server.url}/api/actions/runner.v1.RunnerService/{method}"
        return hosted.server.http.post(url, json=body, headers=headers).raise_for_status().json()

    hosted.push(make_repo(tmp_path, {".gitea/workflows/ci.yml": WORKFLOW}), "main")
    head = git(tmp_path, "rev-parse", "HEAD").strip()
    token = hosted.call("POST", "actions/runners/registration-token")["token"]
    registered = runner("Register", name="scripted", token=token, labels=["any"])["runner"]
    headers |= {"x-runner-uuid": registered["uuid"], "x-runner-token": registered["token"]}
    for _ in "abc":
        task = eventually(lambda: runner("FetchTask").get("task"), seconds=60)
        row = {"time": "2020-01-01T00:00:00Z", "content": f"{task['context']['job']} broke"}
        runner("UpdateLog", taskId=task["id"], rows=[row], noMore=True)
        runner("UpdateTask", state={"id": task["id"], "result": "RESULT_FAILURE"})

    assert [each.state for each in hosted.forge.checks(head)] == ["failed"] * 3
    owner = client(hosted, hosted.server.tokens["maintainer"])
    checks = sorted(owner.checks(head))
    assert [owner.log(each).split()[1:] for each in checks] == [[job, "broke"] for job in "abc"]


def test_a_forks_branch_of_the_same_name_is_not_pawls(hosted, tmp_path):
    hosted.push(make_repo(tmp_path, {"README.md": "Hello."}), "main")
    fork = hosted.call("POST", "forks", "stranger", name="fork")["full_name"]
    hosted.server.call("stranger", "POST", f"repos/{fork}/branches", new_branch_name="pawl/a")
    number = hosted.call("POST", "pulls", "stranger", head="stranger:pawl/a", base="main", title="Mine")["number"]
    assert [each.number for each in hosted.forge.open_requests()] == [number]
    assert hosted.forge.request_from("pawl/a", "main") is None
