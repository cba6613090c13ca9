"""`pawl export --pr`: pushing the branch and opening its pull request with GitHub's `gh`."""

import re
import shutil
import subprocess
from pathlib import Path

from pawl.commands.commits import Commit
from pawl.commands.export import Export
from pawl.core.errors import PawlError
from pawl.core.redact import redact
from pawl.workspace.git import Repo

LONGEST_TITLE, LONGEST_BODY = 120, 60_000  # characters; GitHub refuses a body over 65,536
AGAIN = "The branch is kept. Mend that, and run the same command again."


def check_ready(root: Path) -> None:
    if not shutil.which("gh"):
        raise PawlError("--pr needs GitHub's `gh`, which is not on PATH.", "Install it and run `gh auth login`.")
    _push_remote(Repo(root))


def open_pull_request(root: Path, done: Export) -> str:
    """Returns its address."""
    repo = Repo(root)
    remote = _push_remote(repo)
    # Not through Repo: this push is the user's own, with their pre-push hook and their terminal for a passphrase.
    push = ["git", "push", "--quiet", "--", remote, f"refs/heads/{done.branch}"]
    if subprocess.run(push, cwd=root).returncode:
        raise PawlError(f"git could not push {done.branch} to {remote}.", AGAIN)
    command = ["gh", "pr", "create", *_target(repo, done, remote), f"--title={title(done.commits)}", "--body-file=-"]
    opened = subprocess.run(command, cwd=root, input=body(done.commits).encode(errors="replace"), capture_output=True)
    if opened.returncode:
        raise PawlError(f"gh could not open the pull request: {opened.stderr.decode(errors='replace').strip()}", AGAIN)
    return opened.stdout.decode(errors="replace").strip()


def title(commits: list[Commit]) -> str:
    everything = "; ".join(commit.subject for commit in commits)
    if len(everything) <= LONGEST_TITLE or len(commits) == 1:
        return everything
    return f"{commits[0].subject}, and {len(commits) - 1} more"


def body(commits: list[Commit]) -> str:
    """A section for each feature or, if those do not fit, a line."""
    whole = "\n\n".join(map(_section, commits))
    return redact(whole if len(whole) <= LONGEST_BODY else "\n".join(f"- {_text(each.subject)}" for each in commits))


def _section(commit: Commit) -> str:
    labels = {"Evidence": "Shown by", "Check": "Checked with", "Test-Change": "Changed test", "Flagged": "Flagged"}
    labels["Reason"] = "Why"
    facts = [f"- {label}: {_text(value)}" for key, label in labels.items() for value in commit.trailers.get(key, ())]
    paragraphs = [_text(paragraph) for paragraph in commit.message.split("\n\n")[1:]]
    return "\n\n".join(filter(None, [f"### {_text(commit.subject)}", *paragraphs, "\n".join(facts)]))


def _text(text: str) -> str:
    """On one line, and escaped outside its code spans, so that it is no link, markup or mention of a person."""
    line = " ".join(text.split())
    line = re.sub(r"(`[^`]+`)|([\\`*_\[\]<>~&]|^[#+-])", lambda found: found[1] or f"\\{found[2]}", line)
    return re.sub(r"((?<!\\)`[^`]+`)|(?<!\w)(@[\w/-]+)", lambda found: found[1] or f"`{found[2]}`", line)


def _push_remote(repo: Repo) -> str:
    remotes = repo.git("remote").split()
    if len(remotes) == 1:
        return remotes[0]
    for name in (repo.git("config", "remote.pushDefault", check=False), "origin"):
        if name in remotes:
            return name
    raise PawlError("There is no remote to push to.", "Add one called origin, or set git's remote.pushDefault.")


def _target(repo: Repo, done: Export, remote: str) -> list[str]:
    """gh's options for the two branches. If the base is on another remote, the branch was pushed to a fork."""
    full = repo.git("rev-parse", "--symbolic-full-name", done.onto)
    if full.startswith("refs/heads/"):
        return [f"--head={done.branch}", f"--base={full.removeprefix('refs/heads/')}"]
    if not full.startswith("refs/remotes/"):
        return [f"--head={done.branch}"]  # gh takes the default branch
    theirs, _, base = full.removeprefix("refs/remotes/").partition("/")
    if theirs == remote:
        return [f"--head={done.branch}", f"--base={base}"]
    upstream, fork = (repo.git("config", f"remote.{name}.url") for name in (theirs, remote))
    owner = re.split("[/:]", fork.rstrip("/"))[-2]
    return [f"--repo={upstream}", f"--head={owner}:{done.branch}", f"--base={base}"]
