"""Which events and calls a command hook is for: its group's `matcher` and its own `if`."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pawl.workspace import globs

RULE = r"(?s)([\w-]+)(?:\((.*)\))?"


def matches(matcher: str, name: str) -> bool:
    """A list of plain names matches whole names; anything else is a regular expression."""
    if matcher in ("", "*"):
        return True
    if re.fullmatch(r"[\w\s|,-]+", matcher):
        return name in re.split(r"[\s|,]+", matcher)
    return bool(re.search(matcher, name))


def rule_applies(rule: str, tool: str, fields: Mapping[str, Any], root: Path) -> bool:
    """`rule` is one like Bash(git *) or Edit(*.ts). If in doubt it applies, so that no guard is skipped."""
    named, pattern = re.findall(RULE, rule)[0]
    if named != tool and (named, tool) != ("Edit", "Write"):
        return False
    if pattern and tool == "Bash":
        return _command_matches(pattern, str(fields.get("command", "")))
    if pattern and "file_path" in fields:
        return globs.matches([globs.absolute(pattern, root)], os.path.normpath(root / str(fields["file_path"])))
    return True


def _command_matches(pattern: str, script: str) -> bool:
    """Every command in a script starts a word, so trying each word finds those after && or inside $( )."""
    stem = re.sub(r"[ :]\*$", "", pattern)
    ending = r"(?![^\s;&|)`])" if stem != pattern else r"[ \t]*(?:$|[;&|)`])"
    body = ".*?".join(re.escape(part).replace(r"\ ", r"\s+") for part in stem.split("*"))
    return bool(re.search(rf"(?m)(?<![^\s;&|(`]){body}{ending}", script))
