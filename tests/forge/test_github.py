"""What is particular to GitHub, on its stand-in, and that the stand-in refuses what GitHub's schemas do."""

import pytest
from forges import client
from forges_schemas import checked, reply_schema

from pawl.core.errors import PawlError

on_stand_in = pytest.mark.parametrize("hosted", ["github"], indirect=True)
pytestmark = pytest.mark.slow


@on_stand_in
def test_a_comment_is_made_once_through_a_rate_limit_and_an_outage(hosted):
    number = hosted.open_issue("A", "")
    hosted.rate_limit()
    hosted.bad_gateway(carried_out=True)
    with pytest.raises(PawlError, match="may have carried it out"):
        hosted.forge.comment(number, "Once.")
    assert [each.text for each in hosted.forge.comments(number)] == ["Once."]


@on_stand_in
def test_a_jobs_log_comes_from_storage_until_it_expires(hosted):
    hosted.set_status("a" * 40, "tests", False, log="assert 1 == 2")
    (check,) = hosted.forge.checks("a" * 40)
    assert "assert 1 == 2" in hosted.forge.log(check)
    assert [each.headers["Authorization"] for each in hosted.storage.requests] == [None]
    hosted.logs.clear()
    assert hosted.forge.log(check) == ""


@on_stand_in
def test_enterprise_server_has_graphql_beside_its_rest_api(hosted):
    hosted.settings["api"] = None
    assert client(hosted, url="git@git.test:acme/shop.git").graphql == "https://git.test/api/graphql"


def test_the_schemas_refuse_wrong_calls_and_replies():
    def create(path="/repos/a/b/pulls", query=None, **body):
        return reply_schema("pulls.create", "POST", path, ["a", "b"], query or {}, {"head": "x", "base": "y", **body})

    schema = create(draft=True)
    assert checked(schema, {"state": "open"})["head"]["sha"]
    for wrong in ({"path": "/repos/a/b/pull"}, {"is_draft": True}, {"base": None}, {"query": {"limit": "5"}}):
        with pytest.raises((AssertionError, TypeError, ValueError)):
            create(**wrong)
    for wrong in ({"state": "merged"}, {"is_draft": True}, {"head": {"sha": None}}):
        with pytest.raises((AssertionError, ValueError)):
            checked(schema, wrong)
