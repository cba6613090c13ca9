"""Gitea."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import urlsplit

from pawl.core.errors import PawlError
from pawl.forge import rest
from pawl.forge.connect import Address
from pawl.forge.forge import Check, Comment, Request
from pawl.forge.http import Http, refusal_ignored

DRAFT = re.compile(r"^(?:(?:WIP:|\[WIP\])\s*)+", re.IGNORECASE)  # a title that starts so marks a draft
WRITING = ("write", "admin", "owner")


class Gitea(rest.RestForge):
    def __init__(self, address: Address, token: str) -> None:
        self.http = Http(address, token, {"Accept": "application/json"})

    def pages(self, path: str, key: str = "", **query: Any) -> Iterator[Any]:
        return self.http.pages(path, key, limit=50, **query)

    def can_write(self, user: str) -> bool:
        """Gitea tells only administrators what a user may do. Anyone may list who can be assigned an issue."""
        if user not in (each["login"] for each in self.http.get("assignees")):
            return False
        teams = self.teams()
        writing = [team for team in teams if (team["units_map"] or {}).get("repo.code") in WRITING]
        if writing == teams:  # else the list also has members of teams that only read
            return True
        members = [self.members(team) for team in writing]
        if not any(members):
            raise PawlError(
                f"Gitea will not tell this token who may write to {self.http.address.repository}.",
                "Add its account to each team that may write, and give the token the scope read:organization.",
            )
        return any(user in each for each in members)

    def teams(self) -> list[Any]:
        with refusal_ignored(405):  # the owner is not an organisation
            return list(self.http.get("teams"))
        return []

    def members(self, team: Any) -> list[str]:
        with refusal_ignored(403, 404):  # a team shows itself only to its members, and to the organisation's owners
            return [each["login"] for each in self.pages(f"{self.http.address.api}/teams/{team['id']}/members")]
        return []

    def labellings(self, number: int) -> Iterable[tuple[str, str, str]]:
        for event in self.pages(f"issues/{number}/timeline"):
            if event["type"] == "label" and event["body"] == "1" and event["label"]:  # the body is empty for a removal
                yield event["label"]["name"], rest.author(event), event["created_at"]

    def as_request(self, pull: Any) -> Request:
        return rest.request_of(pull, DRAFT.sub("", pull["title"]), bool(DRAFT.match(pull["title"])))

    def request_from(self, branch: str, base: str) -> Request | None:
        # Gitea's look-up by branch gives the oldest. This list has the newest first, and `label` outlives the branch.
        pulls = self.pages("pulls", state="all")
        own = (pull for pull in pulls if pull["head"]["label"] == branch and not rest.is_from_fork(pull))
        return next(map(self.as_request, own), None)

    def open_request(self, branch: str, base: str, title: str, body: str, is_draft: bool) -> Request:
        return self.as_request(
            self.http.post("pulls", head=branch, base=base, title=marked(title, is_draft), body=body)
        )

    def edit_request(self, request: Request, base: str, body: str, is_draft: bool) -> None:
        changes = {} if base == request.base else {"base": base}
        now = self.request(request.number)  # a person may have changed the title since
        if is_draft != now.is_draft:
            changes["title"] = marked(now.title, is_draft)
        self.http.patch(f"pulls/{request.number}", body=body, **changes)

    def reviews(self, number: int) -> list[Comment]:
        said = []
        for review in self.pages(f"pulls/{number}/reviews"):
            if review["state"] in ("COMMENT", "REQUEST_CHANGES"):
                said.append(rest.as_comment("review", review, review["submitted_at"]))
            if review["state"] != "PENDING" and review["comments_count"]:
                for each in self.http.get(f"pulls/{number}/reviews/{review['id']}/comments"):
                    line = each["position"] or each["original_position"]
                    said.append(rest.as_diff_comment(each, line, review["submitted_at"]))
        return rest.oldest_first(said)

    def checks(self, commit: str) -> list[Check]:
        # The combined status would do, but does not say when there is another page.
        statuses = self.pages(f"commits/{commit}/statuses", sort="leastindex")
        latest = {each["context"]: each for each in sorted(statuses, key=lambda each: each["id"])}
        pages = {name: each["target_url"] for name, each in latest.items()}
        jobs = self.jobs(commit) if any("/actions/runs/" in page for page in pages.values()) else {}
        return [
            Check(name, rest.VERDICTS.get(each["status"], "running"), each["description"], jobs.get(pages[name], 0))
            for name, each in latest.items()
        ]

    def jobs(self, commit: str) -> dict[str, int]:
        """The commit's jobs in Actions, by the path of their page, which is all that a status says of its job."""
        with refusal_ignored(403, 404):  # Gitea 1.25 lists runs only for the owner, and earlier ones not at all
            return {
                urlsplit(job["html_url"]).path: job["id"]
                for run in self.pages("actions/runs", "workflow_runs", head_sha=commit)
                for job in self.pages(f"actions/runs/{run['id']}/jobs", "jobs")
            }
        return {}


def marked(title: str, is_draft: bool) -> str:
    return ("WIP: " if is_draft else "") + DRAFT.sub("", title)
