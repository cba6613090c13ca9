"""Adding one named package with the project's own package manager."""

import re
import shlex
import tomllib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.core.text import decode, write_atomic
from pawl.workspace.packages.managers import PIP, VENV, Tooling

NAME, VERSION = r"[A-Za-z0-9][A-Za-z0-9._-]*", r"[0-9][A-Za-z0-9.*+-]*"
BOUND = rf"(?:==|~=|!=|>=|<=|<|>){VERSION}"
PACKAGES = {  # what a registry's package looks like in each language, and an example
    "python": (rf"{NAME}(\[{NAME}(,{NAME})*\])?({BOUND}(,{BOUND})*)?", "requests>=2.31"),
    "node": (rf"(@{NAME}/)?{NAME}(@([~^]?{VERSION}|latest))?", "zod@^3.23"),
    "go": (rf"[a-z0-9-]+(\.[a-z0-9-]+)+(/{NAME})+(@(v{VERSION}|latest))?", "github.com/google/uuid@v1.6.0"),
    "rust": (rf"[A-Za-z][A-Za-z0-9_-]*(@[~^=]?{VERSION})?", "serde@1"),
}
ARCHIVE = re.compile(r"\.(whl|zip|tar|t[gbxl]z2?|tar\.\w+)($|[\[@=<>~!])", re.IGNORECASE)


def add_with(tooling: Tooling, root: Path, package: str, run: Callable[[str], None]) -> None:
    form, example = PACKAGES[tooling.language]
    if len(package) > 200 or not re.fullmatch(form, package) or ARCHIVE.search(package):
        fix = f"Give one name with an optional version, such as `{example}`: no flag, URL or path."
        raise PawlError(f"`{package[:200]}` is not a plain {tooling.name} package name.", fix)
    command = str(tooling.add).replace("{package}", shlex.quote(package))
    if tooling.name != "pip":
        run(command)
        return
    run(f"{VENV} && {PIP} --only-binary :all: pytest")
    run(command)
    _record(root, package)


def _record(root: Path, package: str) -> None:
    """pip installs without writing anything down. requirements.txt is for projects that list nothing elsewhere."""
    path = root / "pyproject.toml"
    text, encoding = decode(path.read_bytes()) if path.is_file() else ("", "utf-8")
    if (root / "requirements.txt").exists() or not (changed := _in_pyproject(text, package)):
        path = root / "requirements.txt"
        text, encoding = decode(path.read_bytes()) if path.is_file() else ("", "utf-8")
        changed = _in_requirements(text, package)
    write_atomic(path, changed.encode(encoding))


def _in_requirements(text: str, package: str) -> str:
    for line in re.finditer(r"(?m)(?:^|(?<=\ufeff))\w[^#;\\\r\n]*?(?= *([#;\\\r\n]|$))", text):
        if _name(line[0]) == _name(package):
            return text[: line.start()] + _newer(line[0], package) + text[line.end() :]
    newline = _newline(text)
    return text + (newline if text and not text.endswith("\n") else "") + package + newline


def _in_pyproject(text: str, package: str) -> str | None:
    """Each likely edit is tried until one parses as the same document with just this change."""
    try:
        wanted = tomllib.loads(text)
        project = wanted["project"]
    except (ValueError, KeyError):
        return None
    listed, newline = project.setdefault("dependencies", []), _newline(text)
    if "dependencies" in project.get("dynamic", ()):
        return None
    if old := next((each for each in listed if _name(each) == _name(package)), None):
        listed[listed.index(old)] = new = _newer(old.partition(";")[0], package) + "".join(old.partition(";")[1:])
        edits = [(re.escape(old), new)]
    else:
        listed.insert(0, package)
        edits = [
            (r"dependencies *= *\[\r?\n([ \t]*)(?=[\"'#])", rf'\g<0>"{package}",{newline}\1'),
            (r"dependencies *= *\[", rf'\g<0>"{package}"' + (", " if listed[1:] else "")),
            (r"(?m)^\[project\].*\n(.+\n)*?(?=\r?\n|\[|\Z)", rf'\g<0>dependencies = ["{package}"]{newline}'),
        ]
    for pattern, replacement in edits:
        for match in re.finditer(pattern, text):
            changed = text[: match.start()] + match.expand(replacement) + text[match.end() :]
            with suppress(ValueError):
                if tomllib.loads(changed) == wanted:
                    return changed
    return None


def _newer(old: str, package: str) -> str:
    """Asking for a package by its bare name must not drop the version that the project has pinned."""
    return old if re.fullmatch(NAME, package) else package


def _name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
