"""A real Gitea on loopback, and the people who use a repository on it."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx2
from repos import git
from shells import eventually

PASSWORD = "only-for-tests-1"
# Pages hold two items, so that any list needs paging.
SETTINGS = """
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = 2
DEFAULT_PAGING_NUM = 2
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[oauth2]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


class Server:
    """Its users are `maintainer`, `pawl` and `stranger`. None is an administrator of the site."""

    def __init__(self, url):
        self.url, self.http = url, httpx2.Client(base_url=f"{url}/api/v1", timeout=60)
        self.tokens, self.numbers = {}, itertools.count(1)

    def is_up(self):
        try:
            return self.http.get("version").is_success
        except httpx2.TransportError:
            return False

    def add_user(self, name, scopes):
        account = {"username": name, "email": f"{name}@example.com", "password": PASSWORD}
        self.call("admin", "POST", "admin/users", **account, must_change_password=False)
        made = self.http.post(f"users/{name}/tokens", auth=(name, PASSWORD), json={"name": "tests", "scopes": scopes})
        self.tokens[name] = made.json()["sha1"]

    def send(self, by, method, path, /, **body):
        return self.http.request(method, path, json=body or None, headers={"Authorization": f"token {self.tokens[by]}"})

    def call(self, by, method, path, /, **body):
        response = self.send(by, method, path, **body)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None


@contextmanager
def gitea_server():
    installed = shutil.which("gitea")
    assert installed, "Gitea is not installed. Run .ci/toolchains."
    owner = {"user": "nobody"} if os.getuid() == 0 else {}  # it refuses to run as root
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        home = Path(folder)
        program = shutil.copy(installed, home)  # `nobody` may be unable to reach the installed one
        (home / "app.ini").write_text(SETTINGS.format(user=owner.get("user") or home.owner(), port=port))
        if owner:
            shutil.chown(home, **owner)
            shutil.chown(home / "app.ini", **owner)
        gitea = [program, "--work-path", folder, "--config", home / "app.ini"]
        options = {"cwd": home, "env": {"HOME": folder, "PATH": "/usr/bin:/bin"}, **owner}
        with (
            open(home / "output", "w") as output,
            subprocess.Popen([*gitea, "web"], stdout=output, stderr=output, **options) as process,
        ):
            try:
                server = Server(f"http://127.0.0.1:{port}")
                eventually(lambda: process.poll() is not None or server.is_up(), seconds=120)
                assert server.is_up(), (home / "output").read_text()
                create = ["admin", "user", "create", "--admin", "--access-token", "--must-change-password=false"]
                account = ["--username", "admin", "--email", "admin@example.com", "--password", PASSWORD]
                printed = subprocess.check_output([*gitea, *create, *account], text=True, **options)
                server.tokens["admin"] = next(line for line in printed.splitlines() if "token" in line).split()[-1]
                server.add_user("maintainer", ["all"])
                server.add_user("stranger", ["all"])
                server.add_user("pawl", ["write:repository", "write:issue"])
                yield server
            finally:
                process.kill()


class OnGitea:
    """A new public repository of the maintainer's, to which `pawl` may write."""

    kind = "gitea"

    def __init__(self, server):
        self.server, name = server, f"project-{next(server.numbers)}"
        server.call("maintainer", "POST", "user/repos", name=name, default_branch="main")
        self.repository, self.labels = f"maintainer/{name}", {}
        self.call("PUT", "collaborators/pawl", permission="write")
        self.url = f"{server.url}/{self.repository}.git"
        self.push_url = self.url.replace("//", f"//maintainer:{server.tokens['maintainer']}@")
        self.settings, self.env = {"kind": "gitea", "api": None}, {"GITEA_TOKEN": server.tokens["pawl"]}

    def call(self, method, path, by="maintainer", **body):
        return self.server.call(by, method, f"repos/{self.repository}/{path}".rstrip("/"), **body)

    def push(self, root, *branches):
        """Gitea takes note of the first push in the background, and until then answers 404 for pull requests."""
        git(root, "push", "-q", self.push_url, *branches)
        assert eventually(lambda: not self.call("GET", "")["empty"], seconds=60)

    def open_issue(self, title, body, by="maintainer"):
        return self.call("POST", "issues", by, title=title, body=body)["number"]

    def label(self, number, name, by="maintainer"):
        """A stranger has write access for just that moment."""
        if name not in self.labels:
            self.labels[name] = self.call("POST", "labels", name=name, color="#00aabb")["id"]
        if by == "stranger":
            self.call("PUT", "collaborators/stranger", permission="write")
        self.call("POST", f"issues/{number}/labels", by, labels=[self.labels[name]])
        if by == "stranger":
            self.call("DELETE", "collaborators/stranger")

    def unlabel(self, number, name):
        self.call("DELETE", f"issues/{number}/labels/{self.labels[name]}")

    def edit_issue(self, number, body, by="maintainer"):
        self.call("PATCH", f"issues/{number}", by, body=body)

    def comment(self, number, text, by="maintainer"):
        self.call("POST", f"issues/{number}/comments", by, body=text)

    def review(self, number, text, path=None, line=1, by="maintainer", approve=False, submit=True):
        said = {"comments": [{"path": path, "new_position": line, "body": text}]} if path else {"body": text}
        event = "APPROVED" if approve else "COMMENT" if submit else "PENDING"
        self.call(
            "POST", f"pulls/{number}/reviews", by, **{"body": "" if submit else "Unfinished.", **said}, event=event
        )

    def set_status(self, commit, name, passed, log=""):
        """`passed` is None while it runs. A status has no log, so `log` becomes its description."""
        state = {True: "success", False: "failure", None: "pending"}[passed]
        self.call("POST", f"statuses/{commit}", context=name, state=state, description=log)

    def squash_merge(self, number):
        def merged():
            path = f"repos/{self.repository}/pulls/{number}/merge"
            response = self.server.send("maintainer", "POST", path, Do="squash", delete_branch_after_merge=True)
            assert response.is_success or "try again later" in response.text, response.text  # it looks for conflicts
            return response.is_success

        assert eventually(merged, seconds=60)

    def close(self, number):
        self.call("PATCH", f"issues/{number}", state="closed")

    def is_open(self, number):
        return self.call("GET", f"issues/{number}")["state"] == "open"
