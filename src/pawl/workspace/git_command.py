"""How Pawl starts git. Hook processes import this, so it imports little."""

import os
from contextlib import suppress
from pathlib import Path

NO_HOUSEKEEPING = ("-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.fsmonitor=false")
TEXT_MERGE = "git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B"  # as a merge driver
# Settings that would change what git prints for Pawl to read, or what it does with Pawl's files.
FIXED_SETTINGS = (
    "apply.ignoreWhitespace=no",
    "clone.defaultRemoteName=origin",
    *(f"color.{command}=false" for command in ("ui", "diff", "grep", "status")),
    "core.hooksPath=/dev/null",
    "core.ignoreStat=false",  # or an edit of a file that git has written goes unseen
    "core.quotePath=true",
    "core.safecrlf=false",
    "diff.suppressBlankEmpty=false",
    "grep.fullName=false",
    "grep.patternType=basic",  # `git log --grep` follows it
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
    "index.skipHash=false",  # `feature.manyFiles` sets it, and git then loses the second file of a split index
    "log.follow=false",
    "log.showSignature=false",  # or git prints each verification amid what `--format` asks for
    f"merge.pawl.driver={TEXT_MERGE}",  # the list's driver is for the user's merges
    "status.showUntrackedFiles=normal",
    "submodule.recurse=false",
)
OPTIONS = ("--no-optional-locks", *NO_HOUSEKEEPING, *(word for each in FIXED_SETTINGS for word in ("-c", each)))
# A git hook that starts Pawl sets these, and they would point every command at that hook's repository.
INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def ask_git(top: Path, *arguments: str, stdin: str = "") -> str | None:
    """What git printed, or None if it failed. `Repo` imports GitPython, which would double a hook process's time."""
    import subprocess

    env = {name: value for name, value in os.environ.items() if name not in INHERITED}
    with suppress(OSError, subprocess.CalledProcessError):
        command, given = ["git", *OPTIONS, *arguments], stdin.encode(errors="replace")
        return os.fsdecode(subprocess.check_output(command, cwd=top, env=env, input=given, stderr=subprocess.DEVNULL))
    return None
