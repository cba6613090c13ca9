"""The user's git settings as a sandbox gets them: without logins, signing, or files that it cannot read."""

import re
from pathlib import Path

from pawl.workspace.environment import is_secret
from pawl.workspace.git import GitError, run_git

LEFT_OUT = re.compile(
    r"(include|includeif|credential|http|url|gpg|sendemail|extensions|maintenance|gc|feature|index|submodule|i18n)\..*"
    r"|core\.(bare|worktree|repositoryformatversion|fsmonitor|splitindex|sparse\w+|hookspath|\w+file|safecrlf)"
    r"|\w+\.(gpgsign|signingkey|template|templatedir|defaultrefformat)|remote\..*\.(promisor|partialclonefilter)"
)
URL_LOGIN = re.compile(r"(?<=://)[^/@\s]+@")


def safe_settings(folder: Path, *scope: str) -> str:
    """The text of a config file. `scope` is an option of `git config`, such as `--global`."""
    try:
        listed = run_git(folder, "config", *scope, "--includes", "--list", "-z").decode(errors="replace")
    except GitError:  # there is no such file
        return ""
    lines = []
    for key, has_value, value in (entry.partition("\n") for entry in listed.split("\0")[:-1]):
        value = URL_LOGIN.sub("", value) if has_value else "true"
        section, *middle, name = key.split(".")
        if not LEFT_OUT.fullmatch(key) and not is_secret(name, value):
            lines.append(f"[{section}{' ' + quoted('.'.join(middle)) if middle else ''}] {name} = {quoted(value)}\n")
    return "".join(lines)


def global_settings(tmp: Path) -> dict[str, str]:
    """The variable that stands in for ~/.gitconfig, which is hidden."""
    if not any((Path.home() / name).exists() for name in (".gitconfig", ".config/git/config")):
        return {}
    (file := tmp / ".gitconfig").unlink(missing_ok=True)  # an earlier command may have left a link here
    file.write_text(safe_settings(Path.home(), "--global"))
    return {"GIT_CONFIG_GLOBAL": str(file)}


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
