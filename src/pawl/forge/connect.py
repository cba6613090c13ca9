"""Which forge a remote belongs to, and the token for it."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from pawl.core.errors import PawlError

TOKENS = {"github": ("GH_TOKEN", "GITHUB_TOKEN"), "gitea": ("GITEA_TOKEN",)}
SCP_LIKE = re.compile(r"(?:[^@/]+@)?([^:/]+):(?!//)(.+)")  # git@github.com:owner/name.git


class Address(NamedTuple):
    kind: str
    host: str
    api: str
    repository: str  # owner/name


def address_of(remote_url: str, settings: Mapping[str, Any]) -> Address:
    """`settings` are those under `forge:`."""
    short = SCP_LIKE.fullmatch(remote_url)
    url = urlsplit(f"ssh://{short[1]}/{short[2]}" if short else remote_url)
    *above, owner, name = ["", "", *url.path.strip("/").removesuffix(".git").split("/")]
    host = "github.com" if url.hostname in ("ssh.github.com", "www.github.com") else url.hostname or ""
    if not (owner and (host or settings["api"])):
        raise PawlError("The remote is not on GitHub or Gitea.", "Point it there, or set `deliver: branch`.")
    kind = settings["kind"] or ("github" if host == "github.com" else "gitea" if os.environ.get("GITEA_TOKEN") else "")
    if not kind:
        raise PawlError(f"Pawl cannot tell which forge {host} is.", "Set `forge.kind` to github or gitea.")
    is_web = url.scheme in ("http", "https")
    site = f"{url.scheme}://{url.netloc.rpartition('@')[2]}" if is_web else f"https://{host}"
    site = "/".join([site, *filter(None, above if is_web else ())])
    api = "https://api.github.com" if host == "github.com" else f"{site}/api/{'v3' if kind == 'github' else 'v1'}"
    return Address(kind, host, (settings["api"] or api).rstrip("/"), f"{owner}/{name}")


def take_token(address: Address) -> str:
    """All tokens leave the environment, so that no session, hook or server inherits one."""
    found = {name: os.environ.pop(name, "").strip() for names in TOKENS.values() for name in names}
    token = next(filter(None, map(found.get, TOKENS[address.kind])), "")
    if not token and address.kind == "github" and shutil.which("gh"):
        login = subprocess.run(["gh", "auth", "token", "--hostname", address.host], capture_output=True, text=True)
        token = "" if login.returncode else login.stdout.strip()
    if not token:
        also = ", or run `gh auth login`" if address.kind == "github" else ""
        raise PawlError(
            f"There is no token for {address.host or address.api}.", f"Set {TOKENS[address.kind][0]}{also}."
        )
    return token
