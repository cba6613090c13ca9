"""A service's errors, sorted by what to do next."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING

from pawl.models.conversation import Block
from pawl.models.limits import reset_time
from pawl.models.provider import ModelError

if TYPE_CHECKING:
    import anthropic
    import openai

OVERFLOW = re.compile(
    r"(prompt|input|request|message)s? (is |was |are )?too.(long|large)|request_too_large"
    r"|context.?(size|window|length|limit)",
    re.IGNORECASE,
)
NO_CREDIT = re.compile(r"credit balance|usage limit|spend.limit|insufficient_quota", re.IGNORECASE)
AFRESH = "If this repeats, start afresh with --new."
FIXES = {403: "Check what the key may use.", 404: "Check the model and base URL."}


def classify(
    error: "anthropic.APIStatusError | openai.APIStatusError", login: str, so_far: Block | None = None
) -> ModelError:
    """`so_far` is what had arrived of the reply, for an error in the middle of a stream."""
    status = error.status_code
    detail = error.body.get("error") if isinstance(error.body, dict) else None
    text = f"HTTP {status}: {detail.get('message') if isinstance(detail, dict) else error.message[:300]}"
    failure = _sort(
        status, text, f"{text} {error.body}", _retry_after(error.response.headers.get("retry-after")), login
    )
    if status == 200:  # an error event in the middle of a stream
        failure.billed = True
        if so_far is not None and not so_far.get("content"):
            failure.usage = so_far.get("usage", {})
    return failure


def _sort(status: int, text: str, whole: str, wait: float | None, login: str) -> ModelError:
    """Gateways pass errors on under any status, so most are told by their words."""
    if status == 429 and wait is not None:
        return ModelError("retry", text, wait=wait)
    if status == 413 or OVERFLOW.search(whole):
        return ModelError("compact", text)
    no_credit = status == 402 or NO_CREDIT.search(whole) or (400 <= status < 429 and "billing" in text.lower())
    if (no_credit or status == 429) and (reset := reset_time(text, time.time())):
        return ModelError("retry", text, wait=reset - time.time())
    if no_credit:
        return ModelError("none", f"{text}\nAdd credit or raise the account's limit.")
    if status in (200, 408, 409, 429) or status >= 500:
        return ModelError("retry", text, wait=wait or 0)
    if re.search(r"max_(output_|completion_)?tokens", text):
        return ModelError("none", f"{text}\nSet max_output_tokens in agent.yaml to what the model allows.")
    fixes = {**FIXES, 401: f"Check {login}."}
    return ModelError("none", f"{text}\n{fixes.get(status, AFRESH)}")


def _retry_after(header: str | None) -> float | None:
    """The header holds seconds or a date."""
    if header:
        with suppress(ValueError):
            return float(header)
        with suppress(ValueError):
            return parsedate_to_datetime(header).timestamp() - time.time()
    return None
