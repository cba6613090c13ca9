"""A project on a forge, which Pawl works on from a fresh clone each time."""

import os

from host import ADD, claim, unit_test, wait_until, write
from repos import git, put


def builds(name="add", test="assert add(2, 3) == 5", code=ADD, path="sums.py"):
    """The turns of a feature that has no tests yet."""
    tests = f"tests/test_for_{name}.py"
    return [write(tests, unit_test(test)), claim(evidence=[tests]), write(path, code), claim()]


class Team:
    def __init__(self, make_host, hosted, *features, forge=None, **options):
        settings = {"label": "agent", **(hosted.settings if hosted.kind == "github" else {}), **(forge or {})}
        self.host, self.hosted = make_host(*features, deliver="pull_request", forge=settings, **options), hosted
        self.home, self.clones = self.host.root, 0  # the maintainer's own clone
        if not features:
            self.host.put({"feature_list.json": '{"features": []}\n'})
            self.host.commit()
        hosted.push(self.home, "HEAD:main")

    def clone(self):
        self.clones += 1
        self.host.root = self.home.with_name(f"clone {self.clones}")
        git(self.home.parent, "clone", "-q", self.hosted.push_url, self.host.root.name)
        for name in ("user.name", "user.email"):
            self.host.git("config", name, git(self.home, "config", name).strip())
        self.host.git("remote", "set-url", "origin", self.hosted.url)

    def run(self, turns=(), *flags, afresh=True):
        if afresh:
            self.clone()
        os.environ.update(self.hosted.env)
        return self.host.run(None if turns is None else list(turns), *flags)

    def start_and_hold(self, release):
        """A run in a process of its own, whose first model call lasts until `release()` is true."""
        self.clone()
        os.environ.update(self.hosted.env)
        called = []
        self.host.meanwhile(lambda: called.append(1) or wait_until(release), [claim()], before=0)
        process = self.host.start("run")
        wait_until(lambda: called or process.poll() is not None)
        assert called
        return process

    def kill_a_run(self):
        killed = []
        process = self.start_and_hold(lambda: killed)
        process.kill()
        killed.append(process.wait())

    def issue(self, title="Write add", body="It adds two numbers.", by="maintainer"):
        self.hosted.label(number := self.hosted.open_issue(title, body, by=by), "agent", by="maintainer")
        return number

    def request(self, id):
        return self.hosted.forge.request_from(f"pawl/{id}", "main")

    def said(self, number):
        """By Pawl."""
        return [each.text for each in self.hosted.forge.comments(number) if each.author == "pawl"]

    def show(self, branch, path):
        return git(self.home, "show", f"{self.fetch(branch)}:{path}")

    def fetch(self, branch):
        git(self.home, "fetch", "-q", self.hosted.push_url, branch)
        return git(self.home, "rev-parse", "FETCH_HEAD").strip()

    def push(self, branch, files):
        """A commit of the maintainer's."""
        git(self.home, "checkout", "-q", self.fetch(branch))
        put(self.home, files)
        git(self.home, "add", "-A")
        git(self.home, "commit", "-qm", "By hand")
        git(self.home, "push", "-q", self.hosted.push_url, f"HEAD:refs/heads/{branch}")
        return git(self.home, "rev-parse", "HEAD").strip()
