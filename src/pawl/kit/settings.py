"""Reading agent.yaml files and layering them, key by key."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pawl.core.errors import PawlError
from pawl.core.settings import Settings
from pawl.kit.nearest import nearest
from pawl.kit.strict_yaml import Route, YamlFile

LISTABLE = ("safety_rails", "evaluation")


def read_settings(path: Path) -> dict[str, Any]:
    """One file as it is written, not yet validated; {} when it is absent or empty."""
    return _values(YamlFile(path)) if path.exists() else {}


def load_settings(files: Sequence[Path], overrides: Mapping[str, Any] = {}) -> Settings:
    """Layer the files that exist, in order, and then `overrides`. The first must be the built-in agent.yaml."""
    from pawl.kit.schema import defaults, load_schema, tidy, validate

    paths = list({path.resolve(): path for path in files}.values())  # in Pawl's own checkout the host is the kit
    schema = load_schema(path.parent for path in paths)
    layers: list[tuple[dict[str, Any], Callable[[Route], str]]] = []
    for file in [YamlFile(path) for path in paths if path.exists()]:
        layers.append((_with_groups(file, schema["properties"]), file.where))
    layers.append((dict(overrides), lambda route: "On the command line"))
    values = _merge(defaults(schema), {group: {"asked": []} for group in LISTABLE})
    if any(layer.keys() - schema["properties"].keys() for layer, _ in layers):  # perhaps meant for `ask --kit NAME`
        schema = load_schema([*sorted(paths[0].parent.glob("kits/*")), *(path.parent for path in paths)])
    for layer, where in layers:
        layer = tidy(layer, schema)
        validate(layer, schema, where)
        values = _merge(values, layer)
    if values["engine"] == "command" and not values["command"]:
        raise PawlError("`engine: command` has no command to run.", "Add `command: ...` to agent.yaml.")
    if values["review"] == "auto":
        values["review"] = not _uses_local_model(values)
    return Settings(values)


def _uses_local_model(values: Mapping[str, Any]) -> bool:
    from pawl.kit.prices import is_local

    return any(is_local(rung.get("model", values["model"])) for rung in values["ladder"] or [{}])


def _values(file: YamlFile) -> dict[str, Any]:
    if not isinstance(file.value, dict | None):
        raise PawlError(f"{file.where(())}: expected `key: value` lines.", "For example: `model: claude-sonnet-5-6`.")
    return file.value or {}


def _with_groups(file: YamlFile, schemas: dict[str, Any]) -> dict[str, Any]:
    """The file's values, with `safety_rails` and `evaluation` as groups even where they are written as lists."""
    values = _values(file)
    for name in [name for name in LISTABLE if isinstance(values.get(name), list)]:
        group: dict[str, Any] = {"asked": []}
        for index, item in enumerate(values[name]):
            for key, value in item.items() if isinstance(item, dict) else [("asked", item)]:
                if key == "asked" or _is_sentence(key, value, schemas[name]["properties"]):
                    file.lines[name, "asked", len(group["asked"])] = file.lines[name, index]
                    group["asked"].append(value if key == "asked" else f"{key}: {value or ''}".strip())
                elif key in group:
                    raise PawlError(f"{file.where((name, index))}: `{key}` is given twice.", "Keep one of them.")
                else:
                    file.lines[name, key], group[key] = file.lines[name, index, key], value
        values[name] = group
    return values


def _is_sentence(key: str, value: Any, known: Mapping[str, Any]) -> bool:
    """YAML reads `- Secrets: never print them` as a key. A mistyped limit must not pass for such a sentence."""
    return not nearest(key, known, 0.8) and (isinstance(value, str) or " " in key)


def _merge(below: dict[str, Any], above: Mapping[str, Any], route: Route = ()) -> dict[str, Any]:
    """Hooks and sentences add up, so that no layer drops another's guards by having some of its own."""
    merged = dict(below)
    for key, value in above.items():
        old = below.get(key)
        if isinstance(old, dict) and isinstance(value, dict):
            value = _merge(old, value, (*route, key))
        elif isinstance(old, list) and (route == ("hooks",) or (key == "asked" and route and route[0] in LISTABLE)):
            value = old + [item for item in value if item not in old]
        merged[key] = value
    return merged
