"""Answering questions at the terminal of a run."""

import select
import sys
from pathlib import Path

from pawl.cli.asking import ask_at, is_foreground, read_line
from pawl.core.errors import PawlError
from pawl.features.feature import Feature
from pawl.kit.settings_cache import cached_settings
from pawl.session.answers import answered_list, post_answer


def waiting_features(root: Path) -> list[Feature]:
    try:
        return [
            each for each in answered_list(root, cached_settings(root)[0]["feature_list"]).features if each.question
        ]
    except PawlError:  # the user is editing the list, and the run says what is wrong with it
        return []


def typed_ahead() -> bool:
    """Whether Enter has been pressed. The line is dropped, as it was typed with no question in sight."""
    keyboard = sys.stdin.fileno()
    return bool(is_foreground(keyboard) and select.select([keyboard], [], [], 0)[0] and read_line(keyboard))


def answer_each(root: Path) -> None:
    for feature in waiting_features(root):
        if not feature.question:
            continue
        if typed := ask_at(sys.stdin.fileno(), feature.id, "leave it for later", feature.question):
            post_answer(root, feature, typed)
