"""Phases and stages: Python files that set their own traits, among them the one that they come `after`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pawl.core.errors import PawlError
from pawl.kit.modules import defined_in, import_file, is_builtin, python_files
from pawl.kit.nearest import suggest
from pawl.workspace.places import builtin_kit

EXAMPLES = {str: '"text"', tuple: '("a", "b")', int: "2", bool: "True"}


class Part(NamedTuple):
    name: str
    path: Path
    names: Mapping[str, Any]  # all that the file defines; nothing if it switches a built-in off
    after: str

    def traits(self, allowed: Mapping[str, tuple[type, ...]]) -> dict[str, Any]:
        given = {key: self.names[key] for key in allowed if key in self.names and not callable(self.names[key])}
        given = {key: tuple(value) if isinstance(value, list) else value for key, value in given.items()}
        for key, value in given.items():
            if not isinstance(value, allowed[key]):
                raise PawlError(
                    f"{self.path}: `{key}` is {value!r}.", f"Write it as in: {key} = {EXAMPLES[allowed[key][0]]}"
                )
        return given


def load_parts(layers: list[Path], kind: str, function: str, default_after: str) -> list[Part]:
    """`kind` is their folder, and each must define `function`. One that replaces a built-in keeps its place."""
    builtin, parts = python_files([builtin_kit()], kind), []
    for name, path in sorted(python_files(layers, kind).items()):
        module, verb = import_file(path), function.partition("(")[0]
        if (own := defined_in(module)) and not hasattr(module, verb):
            raise PawlError(f"{path} is no {kind[:-1]}: it defines {', '.join(own)}.", f"Define {function}.")
        after = getattr(module, "after", None)
        if not isinstance(after, str):
            original = import_file(builtin[name]) if name in builtin and not is_builtin(path) else None
            after = str(getattr(original, "after", default_after))
        parts.append(Part(name, path, vars(module) if hasattr(module, verb) else {}, after))
    return parts


def in_order(fixed: Sequence[str], parts: Sequence[Part]) -> list[str]:
    """The names. Each part goes right after the one that it names, or else at the end; equals go by name."""
    order = [*fixed, *(part.name for part in parts if not part.after)]
    waiting = sorted((part for part in parts if part.after), key=lambda part: (is_builtin(part.path), part.name))
    while waiting:
        if not (part := next((each for each in reversed(waiting) if each.after in order), None)):
            known = [*fixed, *(each.name for each in parts if each not in waiting)]
            problem = f"{waiting[0].path}: `after` is {waiting[0].after!r}, which is unknown or comes after this one."
            raise PawlError(problem, f"{suggest(waiting[0].after, known)} Choose from: {', '.join(known)}.".strip())
        order.insert(order.index(part.after) + 1, part.name)
        waiting.remove(part)
    return order
