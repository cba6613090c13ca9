"""Finding and reading scenario files. A mistake in one is found here, before anything is spent."""

import json
import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from pawl.core.errors import PawlError
from pawl.evaluation.past import Past
from pawl.kit.nearest import suggest
from pawl.kit.schema import tidy, validate
from pawl.kit.sources import kit_folder
from pawl.kit.strict_yaml import Route, YamlFile
from pawl.proof.suite import is_test_file
from pawl.workspace.places import builtin_kit

Json = dict[str, Any]
OWN = ".pawl/evals"
OF_A_CALL = {"with", "result", "error"}
# Each kind of expectation, with the keys that may go with it.
KINDS: dict[str, set[str]] = {
    "called": OF_A_CALL,
    "not_called": OF_A_CALL,
    "queued": {"with"},
    "answer": set(),
    "stop": set(),
    "hidden_tests": set(),
}


class Scenario(NamedTuple):
    id: str
    where: str  # its file and line
    expect: list[Json]
    ask: str = ""
    feature: Json | None = None
    tags: Sequence[str] = ()
    kit: str | None = None
    settings: Json = {}  # noqa: RUF012
    copy: str = ""
    files: Json = {}  # noqa: RUF012
    setup: str = ""
    serve: str = ""
    script: list[Json] | None = None
    must_fail: bool = False
    past: Past | None = None  # for one from the repository's history

    @property
    def task(self) -> str:
        return self.ask or str((self.feature or {}).get("description", ""))

    def on_port(self, port: int) -> "Scenario":
        return Scenario(*json.loads(json.dumps(self).replace("${port}", str(port))))


def suite_places(root: Path, kit: str | None) -> list[Path]:
    """Where the scenarios are when the user names no file."""
    if kit:
        return [kit_folder(root, kit) / "evals"]
    return [root / OWN if (root / OWN).is_dir() else builtin_kit() / "evals"]


def read_suite(places: Sequence[Path]) -> list[Scenario]:
    found: dict[str, Scenario] = {}
    for place in places:
        paths = sorted([*place.glob("[!.]*.yaml"), *place.glob("[!.]*.yml")]) if not place.is_file() else [place]
        if not (scenarios := [scenario for path in paths for scenario in _read(path)]):
            raise PawlError(
                f"There are no scenarios in {place}.", "Write some in a .yaml file; see docs/evaluating.md."
            )
        for scenario in scenarios:
            # An id names a file, and some file systems ignore case.
            if (first := found.setdefault(scenario.id.lower(), scenario)) is not scenario:
                raise PawlError(f"{scenario.where}: the id {scenario.id} is taken ({first.where}).", "Rename one.")
    return list(found.values())


def select(suite: Sequence[Scenario], only: Sequence[str]) -> list[Scenario]:
    """Those with one of these ids or tags, or all."""
    names = [name for scenario in suite for name in (scenario.id, *scenario.tags)]
    if unknown := [name for name in only if name not in names]:
        raise PawlError(f"No scenario has the id or tag {unknown[0]}.", suggest(unknown[0], dict.fromkeys(names)))
    return [scenario for scenario in suite if not only or {scenario.id, *scenario.tags} & set(only)]


def merged(below: Json, above: Json) -> Json:
    both = [key for key in above if isinstance(below.get(key), dict) and isinstance(above[key], dict)]
    return below | above | {key: merged(below[key], above[key]) for key in both}


def _read(path: Path) -> Iterator[Scenario]:
    file = YamlFile(path)
    if not isinstance(file.value, dict):
        raise PawlError(f"{path} is not a file of scenarios.", "Start it with `scenarios:`, and list them under that.")
    schema = json.loads(files("pawl.evaluation").joinpath("scenarios.schema.json").read_bytes())
    script = json.loads(files("pawl.testing").joinpath("script.schema.json").read_bytes())
    one = schema["$defs"]["scenario"]
    one["properties"]["script"] = script["properties"]["replies"]
    document = file.value | {"defaults": _tidy(file.value.get("defaults") or {}, one)}
    if isinstance(document.get("scenarios"), list):
        document["scenarios"] = [_tidy(entry, one) for entry in document["scenarios"]]
    validate(document, schema, file.where)
    for index, entry in enumerate(document["scenarios"]):
        added = {key: merged(document["defaults"].get(key, {}), entry.get(key, {})) for key in ("settings", "files")}
        yield _scenario(document["defaults"] | entry | added, file, ("scenarios", index))


def _tidy(entry: Any, schema: Json) -> Any:
    if isinstance(entry, dict) and isinstance(entry.get("script"), list):
        entry = entry | {"script": [{"text": each} if isinstance(each, str) else each for each in entry["script"]]}
    return tidy(entry, schema)


def _scenario(entry: Json, file: YamlFile, route: Route) -> Scenario:
    where = file.where(route)
    if missing := [key for key in ("id", "expect") if key not in entry]:
        raise PawlError(f"{where}: this scenario has no `{missing[0]}`.", "Every scenario needs one.")
    if ("ask" in entry) == bool(entry.get("feature")):
        raise PawlError(f"{where}: a scenario needs either `ask` or `feature`.", "Give one of them.")
    if entry.get("must_fail") and "script" not in entry:
        raise PawlError(f"{where}: `must_fail` has no `script`.", "Give it the wrong replies that must not pass.")
    for index, line in enumerate(entry["expect"]):
        _check_expectation(line, file.where((*route, "expect", index)))
    _check_paths([*entry["files"], entry.get("serve", ".")], where)
    if "copy" in entry:
        entry["copy"] = str((file.path.parent / entry["copy"]).resolve())
        if not Path(entry["copy"]).is_dir():
            raise PawlError(f"{where}: {entry['copy']} is not a folder.", "`copy` starts from this file's folder.")
    if isinstance(entry.get("tags"), str):
        entry["tags"] = [tag.strip() for tag in entry["tags"].split(",")]
    return Scenario(str(entry.pop("id")), where, **entry)


def _check_expectation(line: Json, where: str) -> None:
    kinds = [key for key in line if key in KINDS]
    if len(kinds) != 1:
        fix = "Start each with a dash, and put none before `with`, `result` or `error`."
        raise PawlError(f"{where}: an expectation needs exactly one of {', '.join(KINDS)}.", fix)
    if stray := sorted(line.keys() - {*kinds, *KINDS[kinds[0]]}):
        raise PawlError(f"{where}: `{stray[0]}` does not go with `{kinds[0]}`.", "Use it with `called`.")
    if "hidden_tests" in line:
        _check_paths(line["hidden_tests"], where)
        if not any(map(is_test_file, line["hidden_tests"])):
            raise PawlError(f"{where}: none of these files is a test.", "Name one like tests/test_hidden.py.")
    for value in (line.get("answer"), line.get("result"), *line.get("with", {}).values()):
        try:
            re.compile(value.get("matches", "") if isinstance(value, dict) else "")
        except re.error as error:
            raise PawlError(f"{where}: `matches` is no regular expression: {error}.", "Mend it.") from None


def _check_paths(paths: Sequence[str], where: str) -> None:
    for path in paths:
        if path.startswith("/") or {"..", ".git"} & set(PurePosixPath(path).parts):
            raise PawlError(f"{where}: {path} is not among the workspace's files.", "Give a plain relative path.")
