"""A service's errors, sorted by what to do next."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING

from pawl.models.provider import ModelError

if TYPE_CHECKING:
    from anthropic import APIStatusError

OVERFLOW = re.compile(r"too long|context.(size|window|length|limit)|too.large", re.IGNORECASE)
NO_CREDIT = re.compile(r"credit balance|billing|usage limit|spend limit", re.IGNORECASE)


def classify(error: "APIStatusError", login: str) -> ModelError:
    status, wait = error.status_code, 0.0
    detail = error.body.get("error") if isinstance(error.body, dict) else None
    text = f"HTTP {status}: {detail.get('message') if isinstance(detail, dict) else error.message[:300]}"
    with suppress(ValueError):
        wait = float(error.response.headers.get("retry-after", 0))
    if status == 402 or (status < 500 and NO_CREDIT.search(text)):
        return ModelError("none", f"{text}\nAdd credit or raise the account's limit.")
    if status in (200, 408, 409, 429) or status >= 500:  # 200 is an error event in the middle of a stream
        return ModelError("retry", text, billed=status == 200, wait=wait)
    if status == 413 or OVERFLOW.search(f"{text} {error.body}"):
        return ModelError("compact", text)
    fixes = {401: f"Check {login}.", 403: "Check what the key may use.", 404: "Check the model and base URL."}
    return ModelError("none", f"{text}\n{fixes.get(status, 'If this repeats, start afresh with --new.')}")
