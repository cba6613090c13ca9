"""The part of a forge that is the same on GitHub and on Gitea, whose API follows GitHub's."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, Literal

from pawl.forge.forge import Check, Comment, Issue, Request
from pawl.forge.http import Http, refusal_ignored

# Of a commit status or a check run. Any other has given no verdict on the code: it is pending, say, or was cancelled.
VERDICTS: dict[str, Literal["passed", "failed", "running"]] = {
    **dict.fromkeys(("success", "neutral", "skipped", "warning"), "passed"),
    **dict.fromkeys(("failure", "error", "timed_out"), "failed"),
}


class RestForge(ABC):
    http: Http

    @abstractmethod
    def pages(self, path: str, key: str = "", **query: Any) -> Iterator[Any]:
        """Each item of a list, in the largest pages that the forge gives."""

    @abstractmethod
    def labellings(self, number: int) -> Iterable[tuple[str, str, str]]:
        """The label, the user and the time, whenever an issue was given a label, oldest first."""

    @abstractmethod
    def as_request(self, pull: Any) -> Request: ...

    def default_branch(self) -> str:
        return str(self.http.get("")["default_branch"])

    def issues(self, label: str) -> list[Issue]:
        # Both read a comma as the start of another label, and Gitea ignores a label that it does not know.
        listed = self.pages("issues", state="open", **({} if "," in label else {"labels": label}))
        wanted = {
            each["number"]: each
            for each in listed
            if not each.get("pull_request") and label.lower() in (has["name"].lower() for has in each["labels"])
        }
        return [self.as_issue(wanted[number], label) for number in sorted(wanted)]

    def as_issue(self, issue: Any, label: str) -> Issue:
        given = [(user, time) for name, user, time in self.labellings(issue["number"]) if name.lower() == label.lower()]
        labeller, time = given[-1] if given else ("", issue["created_at"])
        updated, labelled = datetime.fromisoformat(issue["updated_at"]), datetime.fromisoformat(time)
        return Issue(issue["number"], issue["title"], issue["body"] or "", author(issue), updated, labeller, labelled)

    def open_requests(self) -> list[Request]:
        return [self.as_request(pull) for pull in self.pages("pulls", state="open")]

    def request(self, number: int) -> Request:
        return self.as_request(self.http.get(f"pulls/{number}"))

    def comments(self, number: int) -> list[Comment]:
        listed = self.pages(f"issues/{number}/comments")
        return oldest_first(as_comment("comment", each, each["created_at"]) for each in listed)

    def comment(self, number: int, text: str) -> None:
        self.http.post(f"issues/{number}/comments", body=text)

    def log(self, check: Check) -> str:
        if check.job:
            with refusal_ignored(404, 410):
                return self.http.send("GET", f"actions/jobs/{check.job}/logs").text
        return ""


def author(item: Any, role: str = "user") -> str:
    """Empty for a deleted user. Gitea shows what was imported from another forge as the work of whoever imported it."""
    return "" if item.get("original_author") or not item.get(role) else str(item[role]["login"])


def request_of(pull: Any, title: str, is_draft: bool) -> Request:
    state: Literal["open", "merged", "closed"] = "merged" if pull["merged_at"] else pull["state"]
    base, head = pull["base"]["ref"], pull["head"]["sha"]
    return Request(pull["number"], pull["html_url"], state, title, pull["body"] or "", base, head, is_draft)


def is_from_fork(pull: Any) -> bool:
    return bool(not pull["head"]["repo"] or pull["head"]["repo"]["id"] != pull["base"]["repo"]["id"])


def as_comment(kind: str, item: Any, time: str, place: str = "") -> Comment:
    text, created = item.get("body") or "", datetime.fromisoformat(time)
    return Comment(f"{kind}-{item['id']}", author(item), text, item["html_url"], created, place)


def as_diff_comment(item: Any, line: int | None, submitted: str | None) -> Comment:
    """It dates from when others could first read it, which is when its review was submitted."""
    time = max(item["created_at"], submitted or item["created_at"], key=datetime.fromisoformat)
    return as_comment("diff", item, time, f"{item['path']}:{line}" if line else item["path"])


def oldest_first(comments: Iterable[Comment]) -> list[Comment]:
    return sorted((each for each in comments if each.text.strip()), key=lambda each: each.created)
