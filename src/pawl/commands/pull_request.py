"""`pawl export --pr`: pushing the branch and opening or updating its pull request with GitHub's `gh`."""

import hashlib
import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from pawl.commands.commits import Commit
from pawl.commands.export import Export
from pawl.commands.export_branch import push_remote
from pawl.core.errors import PawlError
from pawl.core.redact import redact
from pawl.forge.markdown import escaped
from pawl.workspace.git import Repo

LONGEST_TITLE, LONGEST_BODY = 120, 60_000  # characters; GitHub refuses a body over 65,536
AGAIN = "The branch is kept. Mend that, and run the same command again."
# Pawl's part of a request's body. It starts with a digest of the title, which shows whether a person has changed that.
OURS = re.compile(r"<!-- pawl (\w+) -->.*<!-- /pawl -->", re.DOTALL)


def check_ready(root: Path) -> None:
    if not shutil.which("gh"):
        raise PawlError("--pr needs GitHub's `gh`, which is not on PATH.", "Install it and run `gh auth login`.")
    _push_remote(Repo(root))


def open_pull_request(root: Path, done: Export) -> str:
    """Or update the one that is open. Returns its address."""
    repo = Repo(root)
    remote, ref = _push_remote(repo), f"refs/heads/{done.branch.name}"
    lease = [f"--force-with-lease={ref}:{done.branch.pushed}"] if done.branch.pushed else []
    # Not through Repo: this push is the user's own, with their pre-push hook and their terminal for a passphrase.
    if subprocess.run(["git", "push", "--quiet", *lease, "--", remote, ref], cwd=root).returncode:
        fix = f"If someone has changed it there, run `git fetch --prune {remote}`. {AGAIN}"
        raise PawlError(f"git could not push {done.branch.name} to {remote}.", fix)
    target, heading = _target(repo, done, remote), title(done.commits)
    text = f"<!-- pawl {_digest(heading)} -->\n\n{body(done.commits)}\n\n<!-- /pawl -->"
    if not (request := _open_request(root, target)):
        return _gh(root, "create", *_options(target), f"--title={heading}", "--body-file=-", stdin=text)
    old = OURS.search(request["body"])
    retitle = [f"--title={heading}"] if old and old[1] == _digest(request["title"]) else []
    text = request["body"].replace(old[0], text) if old else f"{request['body']}\n\n{text}"
    _gh(root, "edit", request["url"], *retitle, "--body-file=-", stdin=text)
    return str(request["url"])


def _open_request(root: Path, target: dict[str, str]) -> dict[str, Any] | None:
    """Other people's forks can have a branch of the same name."""
    owner, _, branch = target["head"].rpartition(":")
    fields = "--json=url,title,body,isCrossRepository,headRepositoryOwner"
    for request in json.loads(_gh(root, "list", *_options(target | {"head": branch}), "--state=open", fields)):
        theirs = (request["headRepositoryOwner"] or {}).get("login", "?") if request["isCrossRepository"] else ""
        if theirs.lower() == owner.lower():
            return dict(request)
    return None


def _gh(root: Path, *arguments: str, stdin: str = "") -> str:
    ran = subprocess.run(["gh", "pr", *arguments], cwd=root, input=stdin.encode(errors="replace"), capture_output=True)
    if ran.returncode:
        raise PawlError(f"`gh pr {arguments[0]}` failed: {ran.stderr.decode(errors='replace').strip()}", AGAIN)
    return ran.stdout.decode(errors="replace").strip()


def _options(values: dict[str, str]) -> list[str]:
    return [f"--{name}={value}" for name, value in values.items()]


def _digest(heading: str) -> str:
    return hashlib.sha256(heading.encode(errors="replace")).hexdigest()[:8]


def title(commits: list[Commit]) -> str:
    everything = "; ".join(commit.subject for commit in commits)
    if len(everything) <= LONGEST_TITLE or len(commits) == 1:
        return everything
    return f"{commits[0].subject}, and {len(commits) - 1} more"


def body(commits: list[Commit]) -> str:
    """A section for each feature or, if those do not fit, a line."""
    whole = "\n\n".join(map(_section, commits))
    return redact(whole if len(whole) <= LONGEST_BODY else "\n".join(f"- {escaped(each.subject)}" for each in commits))


def _section(commit: Commit) -> str:
    labels = {"Evidence": "Shown by", "Check": "Checked with", "Test-Change": "Changed test", "Flagged": "Flagged"}
    labels["Reason"] = "Why"
    facts = [f"- {label}: {escaped(value)}" for key, label in labels.items() for value in commit.trailers.get(key, ())]
    paragraphs = [escaped(paragraph) for paragraph in commit.message.split("\n\n")[1:]]
    return "\n\n".join(filter(None, [f"### {escaped(commit.subject)}", *paragraphs, "\n".join(facts)]))


def _push_remote(repo: Repo) -> str:
    if not (remote := push_remote(repo)):
        raise PawlError("There is no remote to push to.", "Add one called origin, or set git's remote.pushDefault.")
    return remote


def _target(repo: Repo, done: Export, remote: str) -> dict[str, str]:
    """gh's options for the two branches. If the base is on another remote, the branch was pushed to a fork."""
    full, target = repo.git("rev-parse", "--symbolic-full-name", done.onto), {"head": done.branch.name}
    theirs, remotes = remote, repo.git("remote").split()
    if full.startswith("refs/remotes/"):
        theirs, _, target["base"] = full.removeprefix("refs/remotes/").partition("/")
    elif full.startswith("refs/heads/"):  # with no base, gh takes the default branch
        target["base"] = full.removeprefix("refs/heads/")
        tracked = repo.git("config", f"branch.{target['base']}.remote", check=False)
        theirs = tracked if tracked in remotes else remote
    if len(remotes) == 1:
        return target
    upstream, fork = (repo.git("config", f"remote.{name}.url") for name in (theirs, remote))
    if theirs != remote:
        owner = re.split("[/:]", fork.rstrip("/"))[-2]
        target["head"] = f"{owner}:{done.branch.name}"
    return {"repo": upstream, **target}  # left to choose among remotes, gh prefers one called upstream
