"""Finding Go's packages and tests in the source, and hiding some tests from the compiler."""

import os
import re
from pathlib import Path

NAME = r"(?:Test|Fuzz)(?![a-z])\w*(?=\(\s*\w*\s*\*\w*\.?[TF]\b)|Example\w*(?=\(\))"
# As gofmt lays a function out: on one line, or up to the first brace in the margin.
TEST = re.compile(rf"^func ({NAME})(?:.*\}}\s*?$|(?s:.*?)(?:^\}}|(?=^func )|\Z))", re.MULTILINE)
IMPORT = re.compile(r'^(\s*(?:import +)?)(\w+ +)?("(?:[^"\s]*/)??(?:go-)?(\w+)(?:[./]v\d+)?")', re.MULTILINE)
NOT_PACKAGES = ("node_modules", "testdata", "vendor")


def files_with_tests(place: Path) -> list[Path]:
    found = sorted(place.rglob("*_test.go")) if place.is_dir() else [place]
    return [file for file in found if file.name.endswith("_test.go") and file.is_file()]


def declared(file: Path) -> dict[str, range]:
    """Each test in the file, with its lines."""
    text, line, done, tests = _text(file), 1, 0, {}
    for test in TEST.finditer(text):
        line, done = line + text.count("\n", done, test.start()), test.start()
        tests[test[1]] = range(line, line + test[0].rstrip().count("\n") + 1)
    return tests


def without(file: Path, names: set[str]) -> str:
    """The file's text less those tests, with every other line where it was."""
    text = _text(file)
    rest = TEST.sub(lambda test: "\n" * test[0].count("\n") if test[1] in names else test[0], text)

    def blank_if_unused(spec: re.Match[str]) -> str:  # which Go would refuse
        use = re.compile(rf"\b{(spec[2] or spec[4]).strip()}\.\w")
        return f"{spec[1]}_ {spec[3]}" if use.search(text) and not use.search(IMPORT.sub("", rest)) else spec[0]

    head, *body = re.split(r"(?m)^(?=(?:func|var|const|type)\b)", rest, maxsplit=1)
    return IMPORT.sub(blank_if_unused, head) + "".join(body)


def module_of(file: Path) -> Path | None:
    return next((folder for folder in file.parents if (folder / "go.mod").is_file()), None)


def package_folders(top: Path) -> dict[str, Path]:
    """Each folder of the modules around and under `top`, by its import path."""
    names: dict[Path, str] = {}
    for path, inner, files in os.walk(module_of(top / "go.mod") or top):
        inner[:] = [name for name in inner if name not in NOT_PACKAGES and name[0] not in "._"]
        folder = Path(path)
        manifest = _text(folder / "go.mod") if "go.mod" in files else ""
        module = re.search(r'^\s*module\s+"?([^\s"]+)', manifest, re.MULTILINE)
        names[folder] = module[1] if module else f"{names.get(folder.parent, '')}/{folder.name}"
    return {name: folder for folder, name in names.items()}


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
