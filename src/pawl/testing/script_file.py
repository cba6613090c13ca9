"""A script as a YAML file: a list of replies, each some text or the fields of a Turn."""

import json
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.kit.schema import tidy, validate
from pawl.kit.strict_yaml import YamlFile
from pawl.testing.turns import Json, Turn, call


def read_script(path: Path) -> list[Turn]:
    file = YamlFile(path)
    if not isinstance(file.value, list):
        raise PawlError(f"{path} is not a list of replies.", "Start each reply with a dash: `- text: Done.`")
    schema = json.loads(Path(__file__).with_name("script.schema.json").read_bytes())
    entries = [{"text": entry} if isinstance(entry, str) else entry for entry in file.value]
    script = tidy({"replies": entries}, schema)  # under a key, which gives the errors a name to use
    validate(script, schema, lambda route: file.where(route[1:]))
    return [_turn(entry) for entry in script["replies"]]


def _turn(entry: Json) -> Turn:
    named = [pair for each in entry.get("calls", []) for pair in each.items()]
    return Turn(**{**entry, "calls": [call(tool, **(arguments or {})).calls[0] for tool, arguments in named]})
