"""Suggesting what a mistyped name was meant to be."""

from collections.abc import Iterable


def nearest(name: str, names: Iterable[str], cutoff: float = 0.0) -> str | None:
    from difflib import get_close_matches

    by_lower = {each.lower(): each for each in names}
    return next((by_lower[match] for match in get_close_matches(name.lower()[:200], by_lower, 1, cutoff)), None)


def suggest(name: str, names: Iterable[str]) -> str:
    match = nearest(name, names)
    return f"Did you mean `{match}`?" if match else ""
