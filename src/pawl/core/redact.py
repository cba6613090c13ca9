"""Keeping secrets and control characters out of what people see."""

import re

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def for_terminal(text: str) -> str:
    return CONTROL.sub("", text)
