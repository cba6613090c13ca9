"""Where a Python project lists its requirements, and editing those lists as a person would."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from pawl.core.errors import PawlError
from pawl.core.text import decode, write_atomic

PYPROJECT = "pyproject.toml"
# The start of a line, up to its marker, options, comment or backslash. An edit leaves those as they are.
HEAD = re.compile(r"(?m)^[ \t]*\w(?:@[ \t]*\S+|.)*?(?=[ \t]*[;\\]|[ \t]+(?:#|--)|[ \t]*$)")


class Section(NamedTuple):
    """A requirements file, or with `keys` an array in pyproject.toml."""

    file: str
    keys: tuple[str, ...] = ()


class Parts(NamedTuple):
    """Of a requirement, each as it is written."""

    name: str = ""
    extras: str = ""
    version: str = ""  # or `@ URL`


MAIN = Section(PYPROJECT, ("project", "dependencies"))
EXTRAS, GROUPS = ("project", "optional-dependencies"), ("dependency-groups",)


def parts(requirement: str) -> Parts:
    """All are empty for a line that is no requirement, such as a path or an option."""
    from packaging.requirements import InvalidRequirement, Requirement

    head = found[0].strip() if (found := HEAD.match(requirement)) else ""
    try:
        parsed = Requirement(head)
    except InvalidRequirement:
        return Parts()
    end = head.index("]") + 1 if parsed.extras else len(parsed.name)
    return Parts(parsed.name, head[len(parsed.name) : end], head[end:])


def canonical(requirement: str) -> str:
    """The package's name, as indexes compare it."""
    from packaging.utils import canonicalize_name

    return canonicalize_name(parts(requirement).name)


def version_of(requirement: str) -> str:
    return parts(requirement).version.strip(" \t()")


def sections(root: Path) -> dict[Section, list[str]]:
    files = sorted({*root.glob("*requirements*.txt"), *root.glob("requirements/*.txt")})
    found = {Section(str(path.relative_to(root))): in_text(_read(path)) for path in files if _is_own(root, path)}
    return found | in_pyproject(_parse(root).unwrap() if _is_own(root, root / PYPROJECT) else {})


def in_text(text: str) -> list[str]:
    return [found[0].strip() for found in HEAD.finditer(text) if canonical(found[0])]


def in_pyproject(document: dict[str, Any]) -> dict[Section, list[str]]:
    project = document.get("project", {})
    arrays: dict[tuple[str, ...], list[Any]] = {}
    arrays |= {(*EXTRAS, name): listed for name, listed in project.get(EXTRAS[1], {}).items()}
    arrays |= {(*GROUPS, name): listed for name, listed in document.get(GROUPS[0], {}).items()}
    if project and "dependencies" not in project.get("dynamic", ()):
        arrays[MAIN.keys] = project.get("dependencies", [])
    # A group may also hold tables, which include other groups.
    return {Section(PYPROJECT, keys): [each for each in arrays[keys] if isinstance(each, str)] for keys in arrays}


def put(root: Path, section: Section, requirement: str) -> None:
    """Add it, or change the entry that is there. That keeps its spelling, and whatever `requirement` leaves out."""
    path, name = root / section.file, canonical(requirement)
    if section.keys:
        array = document = _parse(root)
        for key in section.keys:
            array = array.setdefault(key, [] if key == section.keys[-1] else {})
        for index in (places := _places(array, name)):
            array[index] = _updated(array[index], requirement)
        if not places:
            array.append(requirement)
        return _write(path, document.as_string())
    text = _read(path)
    if name in map(canonical, in_text(text)):
        return _write(path, _updated(text, requirement))
    return _write(path, text + ("\n" if text and not text.endswith("\n") else "") + requirement + "\n")


def remove(root: Path, section: Section, requirement: str) -> None:
    path, name = root / section.file, canonical(requirement)
    if section.keys:
        array = document = _parse(root)
        for key in section.keys:
            array = array[key]
        for index in reversed(_places(array, name)):
            del array[index]
        return _write(path, document.as_string())
    entries = re.split(r"(?<=\n)(?<!\\\n)", _read(path))  # a backslash continues an entry
    return _write(path, "".join(entry for entry in entries if name not in map(canonical, in_text(entry))))


def _updated(text: str, requirement: str) -> str:
    new = parts(requirement)

    def update(found: re.Match[str]) -> str:
        if canonical(found[0]) != canonical(requirement):
            return found[0]
        old = parts(found[0])
        return old.name + (new.extras or old.extras) + (new.version or old.version)

    return HEAD.sub(update, text)


def _places(array: list[object], name: str) -> list[int]:
    return [index for index, each in enumerate(array) if isinstance(each, str) and canonical(each) == name]


def _is_own(root: Path, path: Path) -> bool:
    """These files are read and written outside the sandbox, so a link must not lead out of the project."""
    return path.is_file() and path.resolve().is_relative_to(root.resolve())


def _parse(root: Path) -> Any:
    import tomlkit

    try:
        return tomlkit.parse(_read(root / PYPROJECT))
    except tomlkit.exceptions.TOMLKitError as error:
        raise PawlError(f"{PYPROJECT} is not valid TOML: {error}.", "Mend that first.") from None


def _read(path: Path) -> str:
    return decode(path.read_bytes())[0].removeprefix("\ufeff").replace("\r\n", "\n") if path.is_file() else ""


def _write(path: Path, text: str) -> None:
    """With the encoding, byte-order mark and line ends that the file has."""
    old, encoding = decode(path.read_bytes()) if path.is_file() else ("", "utf-8")
    mark = "\ufeff" if old.startswith("\ufeff") else ""
    write_atomic(path, (mark + (text.replace("\n", "\r\n") if "\r\n" in old else text)).encode(encoding))
