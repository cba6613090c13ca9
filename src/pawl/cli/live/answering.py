"""Answering questions at the terminal of a run. The terminal's own line editing is used, so its mode never changes."""

import os
import select
import sys
from pathlib import Path

import click

from pawl.core.errors import PawlError
from pawl.core.redact import for_terminal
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
    is_foreground = os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()  # a background job that reads is stopped
    return bool(is_foreground and select.select([sys.stdin], [], [], 0)[0] and _line())


def answer_each(root: Path) -> None:
    for feature in waiting_features(root):
        assert feature.question
        _say(f"\n{feature.id} asks: {feature.question.with_options()}\n")
        while typed := _prompt("Your answer, or Enter to leave it for later: "):
            try:
                post_answer(root, feature, typed)
                break
            except PawlError as error:
                _say(f"{error}\n")


def _prompt(text: str) -> str:
    _say(text)
    return _line().strip()


def _line() -> str:
    """Past Python's buffer, whose lock a waiting thread would still hold as the process exits."""
    return os.read(sys.stdin.fileno(), 4096).decode(errors="replace")


def _say(text: str) -> None:
    click.echo(for_terminal(text), err=True, nl=False)
