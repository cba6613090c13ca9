"""The remote's branches and tickets. A push moves a ticket and its branch together, or not at all.

Each ticket is a ref whose commits have its JSON as their message. So of two runners that want it, git lets one win.
"""

import base64
import json
import re
import time
import zlib
from dataclasses import asdict
from urllib.parse import urlsplit

from pawl.core.errors import PawlError
from pawl.delivery.ticket import Ticket
from pawl.workspace.git import GitError, Repo

TICKETS, FETCHED = "refs/pawl/tickets", "refs/pawl/remote"
PAUSES = (2, 10, 30)  # seconds before each further try
OUTAGE = re.compile(r"(?i)could not resolve|connect|timed out|error: 5\d\d|hung up|early EOF")


class Moved(PawlError):
    """Someone else has pushed first."""


class Remote:
    def __init__(self, repo: Repo, name: str, token: str) -> None:
        self.repo, self.name = repo, name
        self._env = _login(repo.git("remote", "get-url", name), token)

    def branch_of(self, feature: str) -> str:
        return f"pawl/{self._slug(feature)}"

    def tip(self, branch: str) -> str:
        """As last fetched. Empty if there is no such branch."""
        return self.repo.resolve(f"{FETCHED}/heads/{branch}")

    def fetch(self, base: str) -> None:
        """Into refs of Pawl's own, so that none of the user's moves."""
        wanted = {
            f"refs/heads/{base}": f"heads/{base}",
            "refs/heads/pawl/*": "heads/pawl/*",
            f"{TICKETS}/*": "tickets/*",
        }
        is_shallow = self.repo.git("rev-parse", "--is-shallow-repository") == "true"
        options = ["--prune", "--no-tags", "--no-write-fetch-head", "--refmap=", *["--unshallow"] * is_shallow]
        self._git("fetch", *options, self.name, *(f"+{there}:{FETCHED}/{here}" for there, here in wanted.items()))

    def fetch_branch(self, branch: str) -> None:
        there = f"refs/heads/{branch}*"  # as a pattern, which need not match
        self._git("fetch", "--no-tags", "--refmap=", self.name, f"+{there}:{FETCHED}/heads/{branch}*")

    def tickets(self) -> dict[str, Ticket]:
        """Those of this kit, since a repository can have one in each folder."""
        listed = self.repo.git("for-each-ref", "--format=%(refname) %(contents:subject)", f"{FETCHED}/tickets")
        found = {ref: Ticket(**json.loads(text)) for ref, text in (line.split(" ", 1) for line in listed.splitlines())}
        return {each.id: each for ref, each in found.items() if ref == self._ticket_ref(each.id)}

    def push(self, ticket: Ticket, commit: str = "") -> None:
        """Store the ticket and, if given, make `commit` the tip of its branch."""
        here, branch = self._ticket_ref(ticket.id), self.branch_of(ticket.id)
        old = self.repo.resolve(here)
        new = self.repo.store(self.repo.tree(""), old, json.dumps(asdict(ticket)), others=ticket.saved.values())
        moves = [(f"{TICKETS}/{self._slug(ticket.id)}", here, old, new)]
        moves += [(f"refs/heads/{branch}", f"{FETCHED}/heads/{branch}", self.tip(branch), commit)] if commit else []
        leases = [f"--force-with-lease={there}:{old}" for there, _, old, _ in moves]
        try:
            self._git("push", "--atomic", *leases, self.name, *(f"{new}:{there}" for there, _, _, new in moves))
        except GitError as error:
            if re.search("stale info|cannot lock ref|failed to update ref|incorrect old value", error.said):
                raise Moved(f"Someone else has just changed {branch}.", "Run again, to go on from there.") from None
            raise
        for _, here, _, new in moves:
            self.repo.git("update-ref", here, new)

    def _git(self, *arguments: str) -> None:
        for pause in (*PAUSES, 0):
            try:
                self.repo.git(*arguments, env=self._env)
                return
            except GitError as error:
                if not (pause and OUTAGE.search(error.said)):
                    raise
                time.sleep(pause)

    def _ticket_ref(self, feature: str) -> str:
        return f"{FETCHED}/tickets/{self._slug(feature)}"

    def _slug(self, feature: str) -> str:
        plain = re.sub(r"[^A-Za-z0-9_-]+", "-", name := self.repo.prefix + feature)[:100]
        return name if plain == name else f"{plain.strip('-')}-{zlib.crc32(ascii(name).encode()):08x}"


def _login(url: str, token: str) -> dict[str, str]:
    """The token goes in git's environment alone, and to this host alone. Over SSH, git logs in as it always does."""
    if (parts := urlsplit(url)).scheme not in ("http", "https"):
        return {}
    key = f"http.{parts.scheme}://{parts.netloc.rpartition('@')[2]}/.extraHeader"
    header = f"Authorization: Basic {base64.b64encode(f'x-access-token:{token}'.encode()).decode()}"
    # The empty value clears a header that CI has configured.
    values = {"GIT_CONFIG_KEY_0": key, "GIT_CONFIG_VALUE_0": "", "GIT_CONFIG_KEY_1": key, "GIT_CONFIG_VALUE_1": header}
    return {"GIT_CONFIG_COUNT": "2", **values}
