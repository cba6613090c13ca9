"""Which files hold the user's secrets."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from pawl.workspace.git_command import ask_git
from pawl.workspace.places import common_git_dir, top_of
from pawl.workspace.read_rules import ReadRules

ENV_FILE = r"\.env(?:rc|[._-].+)?|.+\.env|\.dev\.vars"
# These hold little else than secrets.
KEY_FILE = (
    r"(?i)(?:^|/)(?:\.npmrc|\.pypirc|\.netrc|\.pgpass|\.git-credentials|\.vault[_-]?pass[\w.]*|kubeconfig|id_[a-z\d]+)$"
    r"|\.(?:tfvars|tfvars\.json|key|pem|p8|secret|token)$"
    r"|(?:^|[/._-])(?:secret|credential|service[_-]?account)s?(?:[_-][\w-]*)?(?:\.(?:json|ya?ml|toml|ini|txt))?$"
    r"|/\.?(?:secrets|credentials)/[^/]+$"
)
# These may hold a password among other settings.
CONFIG_FILE = (
    r"(?i)\.(?:json|ya?ml|toml|ini|cfg|conf|properties|tfstate)$|(?:settings|config|secrets)\.(?:py|php|rb|js)$"
)
EXAMPLE = r"\.(?:example|sample|template|dist|defaults)\b"
NOT_SEARCHED = {".git", "node_modules", ".venv", "venv", "vendor", "target", "__pycache__", ".mypy_cache", ".cache"}
MOST_SETTINGS = 30  # ignored files in a subfolder; more of them are data
MOST_FILES = 20_000  # that are looked at in one ignored folder


def is_env_file(path: str) -> bool:
    name = os.path.basename(path)
    return bool(re.fullmatch(ENV_FILE, name)) and not re.search(EXAMPLE, name)


def is_key_file(path: str) -> bool:
    return is_env_file(path) or bool(re.search(KEY_FILE, path) and not re.search(EXAMPLE, os.path.basename(path)))


def ignored_secret_files(root: Path, rules: ReadRules) -> list[str]:
    """Those in the whole work tree around `root`, with git's own settings, where a remote's URL may hold a token.

    Settings count only where git ignores them by name: an ignored folder of JSON files is data.
    """
    top = top_of(root)
    found = [str(shared / "config")] if (shared := common_git_dir(root)) else []
    listed = ask_git(top, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    entries = os.listdir(top) if listed is None else listed.split("\0")[:-1]
    in_folder = Counter(map(os.path.dirname, entries))
    for entry in entries:
        is_data = "/" in entry and in_folder[os.path.dirname(entry)] > MOST_SETTINGS
        if re.search(CONFIG_FILE, entry) and not (is_data or re.search(EXAMPLE, entry)):
            found.append(str(top / entry))
        else:
            paths = islice(_walk(top / entry), MOST_FILES)
            found += [path for path in paths if is_key_file(path) or (rules.globs and rules.deny(Path(path)))]
    return found


def listed_secret_files(root: Path, rules: ReadRules) -> list[str]:
    """Those that git does not ignore. A key file among them is a test's fixture, and does not count."""
    top = top_of(root)
    only = () if rules.globs else ("*.env*",)
    listed = ask_git(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard", *only)
    names = (listed or "").split("\0")[:-1]
    return [str(top / name) for name in names if is_env_file(name) or rules.deny(top / name)]


def _walk(path: Path) -> Iterator[str]:
    if not path.is_dir():
        yield str(path)
    elif path.name not in NOT_SEARCHED:
        for folder, folders, names in os.walk(path):
            folders[:] = [] if "pyvenv.cfg" in names else sorted(set(folders) - NOT_SEARCHED)
            yield from (f"{folder}/{name}" for name in names)
