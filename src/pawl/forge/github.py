"""GitHub, and GitHub Enterprise Server."""

from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

from pawl.core.errors import PawlError
from pawl.forge import rest
from pawl.forge.connect import Address
from pawl.forge.forge import Check, Comment, Request
from pawl.forge.http import Http, refusal_ignored

HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}


class GitHub(rest.RestForge):
    def __init__(self, address: Address, token: str) -> None:
        self.http = Http(address, token, HEADERS)
        self.owner = address.repository.partition("/")[0]
        self.graphql = f"{address.api.removesuffix('/v3')}/graphql"

    def pages(self, path: str, key: str = "", **query: Any) -> Iterator[Any]:
        return self.http.pages(path, key, per_page=100, **query)

    def can_write(self, user: str) -> bool:
        if not user or user.endswith("[bot]"):
            return False
        with refusal_ignored(404):  # needs only the permission to read metadata, which every token of Actions has
            return self.http.get(f"collaborators/{quote(user, safe='')}/permission")["permission"] in ("admin", "write")
        return False

    def labellings(self, number: int) -> Iterable[tuple[str, str, str]]:
        for event in self.pages(f"issues/{number}/events"):
            if event["event"] == "labeled":
                yield event["label"]["name"], rest.author(event, "actor"), event["created_at"]

    def as_request(self, pull: Any) -> Request:
        return rest.request_of(pull, pull["title"], pull.get("draft", False))

    def request_from(self, branch: str, base: str) -> Request | None:
        pulls = self.pages("pulls", state="all", head=f"{self.owner}:{branch}", sort="created", direction="desc")
        own = (pull for pull in pulls if pull["head"]["ref"] == branch and not rest.is_from_fork(pull))
        return next(map(self.as_request, own), None)

    def open_request(self, branch: str, base: str, title: str, body: str, is_draft: bool) -> Request:
        return self.as_request(self.http.post("pulls", head=branch, base=base, title=title, body=body, draft=is_draft))

    def edit_request(self, request: Request, base: str, body: str, is_draft: bool) -> None:
        pull = self.http.patch(f"pulls/{request.number}", body=body, **({} if base == request.base else {"base": base}))
        if pull.get("draft", False) == is_draft:
            return
        mutation = "convertPullRequestToDraft" if is_draft else "markPullRequestReadyForReview"  # not in the REST API
        query = "mutation($id: ID!) { " + mutation + "(input: {pullRequestId: $id}) { clientMutationId } }"
        response = self.http.send("POST", self.graphql, body={"query": query, "variables": {"id": pull["node_id"]}})
        if errors := self.http.parse(response).get("errors"):
            wanted = "a draft" if is_draft else "ready for review"
            problem = self.http.without_token(f"GitHub did not mark {request.url} as {wanted}: {errors[0]['message']}")
            raise PawlError(problem, "Let the token write to contents and pull requests, or mark it yourself.")

    def reviews(self, number: int) -> list[Comment]:
        reviews = list(self.pages(f"pulls/{number}/reviews"))
        submitted = {each["id"]: each["submitted_at"] for each in reviews if each["state"] != "PENDING"}
        said = [
            rest.as_comment("review", each, each["submitted_at"])
            for each in reviews
            if each["state"] in ("COMMENTED", "CHANGES_REQUESTED")
        ]
        for each in self.pages(f"pulls/{number}/comments"):
            review = each["pull_request_review_id"]
            if review is None or review in submitted:
                line = each.get("line") or each.get("original_line")  # a later push may have removed the line
                said.append(rest.as_diff_comment(each, line, submitted.get(review)))
        return rest.oldest_first(said)

    def checks(self, commit: str) -> list[Check]:
        runs = self.pages(f"commits/{commit}/check-runs", "check_runs")  # by default, the latest of each
        statuses = self.pages(f"commits/{commit}/status", "statuses")
        return [*map(run_as_check, runs), *map(status_as_check, statuses)]


def run_as_check(run: Any) -> Check:
    summary = "\n".join(filter(None, (run["output"]["title"], run["output"]["summary"])))
    is_job = (run["app"] or {}).get("slug") == "github-actions"  # a job has the id of its check run
    return Check(run["name"], rest.VERDICTS.get(run["conclusion"], "running"), summary, run["id"] if is_job else 0)


def status_as_check(status: Any) -> Check:
    return Check(status["context"], rest.VERDICTS.get(status["state"], "running"), status["description"] or "")
