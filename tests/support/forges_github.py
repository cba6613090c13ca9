"""A stand-in for GitHub, which is not GitHub: one repository in memory over a real bare one, and the people who use it.

Its REST calls and replies are held to GitHub's published schemas. Its behaviour, and its two GraphQL mutations, are our
reading of GitHub's manual.
"""

import itertools
import json
import re
import threading
import traceback
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from forges_schemas import VERSION, checked, reply_schema
from repos import git
from web import web_server

TOKEN = "stand-in-token-0123456789"
PAGE = 2
PERMISSIONS = {"maintainer": "admin", "pawl": "write", "stranger": "read"}
ROUTES = {
    "GET ": "repos.get",
    "GET /collaborators/([^/]+)/permission": "repos.get_collaborator_permission_level",
    "GET /commits/([^/]+)/status": "repos.get_combined_status_for_ref",
    "GET /commits/([^/]+)/check-runs": "checks.list_for_ref",
    r"GET /actions/jobs/(\d+)/logs": "actions.download_job_logs_for_workflow_run",
    "GET /issues": "issues.list_for_repo",
    r"GET /issues/(\d+)/events": "issues.list_events",
    r"GET /issues/(\d+)/comments": "issues.list_comments",
    r"POST /issues/(\d+)/comments": "issues.create_comment",
    "GET /pulls": "pulls.list",
    "POST /pulls": "pulls.create",
    r"GET /pulls/(\d+)": "pulls.get",
    r"PATCH /pulls/(\d+)": "pulls.update",
    r"GET /pulls/(\d+)/reviews": "pulls.list_reviews",
    r"GET /pulls/(\d+)/comments": "pulls.list_review_comments",
}
MUTATION = re.compile(r"mutation\(\$id: ID!\) \{ (\w+)\(input: \{pullRequestId: \$id\}\) \{ clientMutationId \} \}")
DRAFT_AFTER = {"convertPullRequestToDraft": True, "markPullRequestReadyForReview": False}
CLOSES = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)", re.IGNORECASE)


class Answer(Exception):
    """Any reply but a successful one."""

    def __init__(self, status, message="", headers=None):
        self.reply = status, {"message": message}, headers or {}


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class OnGitHub:
    kind, repository = "github", "maintainer/project"

    def __init__(self, folder, api, storage, logs):
        self.bare, self.api, self.storage = folder / f"{self.repository}.git", api, storage
        self.bare.mkdir(parents=True)
        self.git("init", "-q", "--bare", "-b", "main")
        self.url = self.push_url = str(self.bare)
        self.settings, self.env = {"kind": "github", "api": api}, {"GH_TOKEN": TOKEN}
        self.ids, self.items, self.pulls, self.lists = itertools.count(1000), {}, {}, {}
        self.runs, self.statuses, self.logs = {}, {}, logs
        self.calls, self.faults, self.violations = [], [], []

    def git(self, *arguments):
        return git(self.bare, "-c", "user.name=Stand-in", "-c", "user.email=stand-in@example.com", *arguments).strip()

    def tip(self, branch):
        return self.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}")

    def listed(self, kind, number):
        if int(number) not in self.items:
            raise Answer(404, "Not Found")
        return self.lists.setdefault((kind, int(number)), [])

    def add(self, kind, number, by, **fields):
        id = next(self.ids)
        item = {"id": id, "user": {"login": by}, "html_url": f"{self.api}/pages/{number}#{id}", **fields}
        self.listed(kind, number).append(item)
        self.items[int(number)]["updated_at"] = now()
        return item

    # What people do

    def push(self, root, *branches):
        git(root, "push", "-q", self.push_url, *branches)

    def open_issue(self, title, body, by="maintainer"):
        number = len(self.items) + 1
        self.items[number] = {"number": number, "title": title, "body": body or None, "user": {"login": by}}
        self.items[number] |= {"state": "open", "labels": [], "created_at": now(), "updated_at": now()}
        return number

    def label(self, number, name, by="maintainer"):
        if {"name": name} not in self.items[number]["labels"]:
            self.items[number]["labels"].append({"name": name})
            self.note(number, "labeled", name, by)

    def unlabel(self, number, name):
        self.items[number]["labels"].remove({"name": name})
        self.note(number, "unlabeled", name, "maintainer")

    def note(self, number, event, label, by):
        noted = {"event": event, "label": {"name": label}, "actor": {"login": by}, "created_at": now()}
        self.listed("events", number).append(noted)
        self.items[number]["updated_at"] = now()

    def edit_issue(self, number, body, by="maintainer"):
        self.items[number] |= {"body": body, "updated_at": now()}

    def comment(self, number, text, by="maintainer"):
        return self.add("comments", number, by, body=text, created_at=now())

    def review(self, number, text, path=None, line=1, by="maintainer", approve=False, submit=True):
        state = {"state": "APPROVED" if approve else "COMMENTED", "submitted_at": now()}
        review = self.add("reviews", number, by, body="" if path else text, **state if submit else {"state": "PENDING"})
        if path:
            place = {"path": path, "line": line, "pull_request_review_id": review["id"]}
            self.add("diff", number, by, body=text, created_at=now(), **place)

    def set_status(self, commit, name, passed, log=""):
        """`passed` is None while it runs. With a log it is a job of Actions, and without one a commit status."""
        for results in (self.runs, self.statuses):
            results.setdefault(commit, {}).pop(name, None)
        verdict = {True: "success", False: "failure", None: None}[passed]
        if not log:
            self.statuses[commit][name] = {"context": name, "state": verdict or "pending"}
            return
        id, status = next(self.ids), "completed" if verdict else "in_progress"
        run = {"id": id, "name": name, "status": status, "conclusion": verdict, "app": {"slug": "github-actions"}}
        self.runs[commit][name] = run
        self.logs[f"/{id}"] = "".join(f"{now()[:-1]}.0000000Z {line}\n" for line in log.splitlines()).encode()

    def squash_merge(self, number):
        pull = self.pull(number)
        assert pull["state"] == "open" and not pull["draft"], "it cannot be merged"
        base, branch = pull["base"]["ref"], pull["head"]["ref"]
        tree = self.git("merge-tree", "--write-tree", self.tip(base), self.tip(branch))
        commit = self.git("commit-tree", tree, "-p", self.tip(base), "-m", f"{pull['title']} (#{number})")
        self.git("update-ref", f"refs/heads/{base}", commit)
        self.close(number)
        self.pulls[number]["merged_at"] = now()
        self.git("update-ref", "-d", f"refs/heads/{branch}")
        for other, each in self.pulls.items():
            if each["base"] == branch and self.is_open(other):
                each["base"] = base
        if base == "main":
            for issue in set(map(int, CLOSES.findall(pull["body"] or ""))) & set(self.items):
                self.close(issue)

    def close(self, number):
        if number in self.pulls:
            self.git("update-ref", f"refs/pull/{number}/head", self.pull(number)["head"]["sha"])
        self.items[number] |= {"state": "closed", "updated_at": now()}

    def is_open(self, number):
        return self.items[number]["state"] == "open"

    def rate_limit(self, times=1, seconds=1):
        self.faults += [(Answer(403, "API rate limit exceeded", {"Retry-After": str(seconds)}), False)] * times

    def bad_gateway(self, times=1, carried_out=False):
        self.faults += [(Answer(502, "Server Error"), carried_out)] * times

    # The API's operations, named as in ROUTES

    def repos_get(self):
        return {"full_name": self.repository, "default_branch": "main"}

    def repos_get_collaborator_permission_level(self, user):
        if user not in PERMISSIONS:
            raise Answer(404, f"{user} is not a user")
        return {"permission": PERMISSIONS[user]}

    def repos_get_combined_status_for_ref(self, commit):
        return {"statuses": list(self.statuses.get(commit, {}).values())}

    def checks_list_for_ref(self, commit):
        return {"check_runs": list(self.runs.get(commit, {}).values())}

    def actions_download_job_logs_for_workflow_run(self, job):
        raise Answer(302, headers={"Location": f"{self.storage.url}/{job}"})

    def issues_list_for_repo(self, state, labels=""):
        wanted = set(filter(None, labels.lower().split(",")))
        return [
            item | ({"pull_request": {}} if number in self.pulls else {})
            for number, item in reversed(self.items.items())
            if state in ("all", item["state"]) and wanted <= {each["name"].lower() for each in item["labels"]}
        ]

    def issues_list_events(self, number):
        return self.listed("events", number)

    def issues_list_comments(self, number):
        return self.listed("comments", number)

    def issues_create_comment(self, number, body):
        return self.comment(number, body, by="pawl")

    def pulls_list(self, state, head=None, sort="created", direction="desc"):
        pulls = [self.pull(number) for number in sorted(self.pulls, reverse=direction == "desc")]
        return [each for each in pulls if state in ("all", each["state"]) and head in (None, each["head"]["label"])]

    def pulls_create(self, head, base, title, body, draft):
        if not (self.tip(head) and self.tip(base)) or not self.git("rev-list", f"{self.tip(base)}..{self.tip(head)}"):
            raise Answer(422, f"No commits between {base} and {head}")
        if any(each["base"]["ref"] == base for each in self.pulls_list("open", f"maintainer:{head}")):
            raise Answer(422, f"A pull request already exists for maintainer:{head}.")
        number = self.open_issue(title, body, by="pawl")
        self.pulls[number] = {"branch": head, "base": base, "draft": draft, "merged_at": None, "sha": None}
        return self.pull(number)

    def pull(self, number):
        if (number := int(number)) not in self.pulls:
            raise Answer(404, "Not Found")
        pull, repo = self.pulls[number], {"id": 7}
        if self.is_open(number):
            pull["sha"] = self.tip(pull["branch"]) or pull["sha"]
        return self.items[number] | {
            "node_id": f"PR_{number}",
            "html_url": f"{self.api}/pages/{number}",
            "draft": pull["draft"],
            "merged_at": pull["merged_at"],
            "head": {"ref": pull["branch"], "label": f"maintainer:{pull['branch']}", "sha": pull["sha"], "repo": repo},
            "base": {"ref": pull["base"], "repo": repo},
        }

    pulls_get = pull

    def pulls_update(self, number, body, base=None):
        number = self.pull(number)["number"]
        if base and not (self.tip(base) and self.is_open(number)):
            raise Answer(422, "Validation Failed")
        self.edit_issue(number, body or None)
        self.pulls[number] |= {"base": base} if base else {}
        return self.pull(number)

    def pulls_list_reviews(self, number):
        return self.listed("reviews", number)

    def pulls_list_review_comments(self, number):
        return self.listed("diff", number)

    # From a request to its operation

    def answer(self, method, target, headers, body):
        """A status, a body and headers."""
        self.calls.append(f"{method} {target}")
        fault, carried_out = self.faults.pop(0) if self.faults else (None, True)
        try:
            if headers["Authorization"] != f"Bearer {TOKEN}":
                raise Answer(401, "Bad credentials")
            assert headers["X-GitHub-Api-Version"] == VERSION
            reply = self.carry_out(method, urlsplit(target), body) if carried_out else None
        except Answer as answer:
            reply = answer.reply
        except Exception:
            self.violations.append(f"{method} {target}\n{traceback.format_exc()}")
            reply = Answer(400, self.violations[-1].splitlines()[-1]).reply
        return fault.reply if fault else reply

    def carry_out(self, method, url, body):
        if (method, url.path) == ("POST", "/graphql"):
            mutation = MUTATION.fullmatch(body["query"])[1]
            self.pulls[int(body["variables"]["id"].removeprefix("PR_"))]["draft"] = DRAFT_AFTER[mutation]
            return 200, {"data": {mutation: {"clientMutationId": None}}}, {}
        path, query = unquote(url.path), dict(parse_qsl(url.query))
        if not f"{path}/".startswith(root := f"/repos/{self.repository}/"):
            raise Answer(404, "Not Found")
        called = f"{method} {path[len(root) - 1 :]}"
        ((operation, found),) = [
            (name, found) for route, name in ROUTES.items() if (found := re.fullmatch(route, called))
        ]
        schema = reply_schema(operation, method, path, [*self.repository.split("/"), *found.groups()], query, body)
        filters = {name: value for name, value in query.items() if name not in ("page", "per_page")}
        reply = getattr(self, operation.replace(".", "_"))(*found.groups(), **filters, **body or {})
        reply, has_more = page_of(reply, page := int(query.get("page", 1)))
        link = {"Link": f'<{self.api}{url.path}?{urlencode(query | {"page": page + 1})}>; rel="next"'}
        return 201 if method == "POST" else 200, checked(schema, reply), link if has_more else {}


def page_of(reply, page):
    """That page of the reply, and whether another follows."""
    if isinstance(reply, list):
        return reply[(page - 1) * PAGE : page * PAGE], len(reply) > page * PAGE
    for key in {"statuses", "check_runs"} & set(reply):
        items, has_more = page_of(reply[key], page)
        return {key: items, "total_count": len(reply[key])}, has_more
    return reply, False


@contextmanager
def github_stand_in(folder):
    """As on GitHub, logs are on another host: `.storage`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with one_at_a_time:
                status, reply, headers = hub.answer(self.command, self.path, self.headers, json.loads(sent or "null"))
            body = json.dumps(reply).encode()
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_PATCH = do_GET

        def log_message(self, *_):
            pass

    one_at_a_time, logs = threading.Lock(), {}
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, web_server(files=logs) as storage:
        hub = OnGitHub(folder, f"http://127.0.0.1:{server.server_port}", storage, logs)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield hub
        finally:
            server.shutdown()
    assert not hub.violations, "\n".join(hub.violations)
