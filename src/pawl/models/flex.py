"""When to ask for OpenAI's flex tier, which costs half, is slower, and at times has no room."""

import time

PATIENCE, REST = 5 * 60.0, 15 * 60.0  # seconds


class Flex:
    """Once the tier has failed for `PATIENCE`, calls go to the standard one for `REST`, so that a night is not lost."""

    def __init__(self) -> None:
        self._failing_since: float | None = None
        self._rests_until = 0.0

    @property
    def is_open(self) -> bool:
        return time.monotonic() >= self._rests_until

    def answered(self) -> None:
        self._failing_since = None

    def failed(self, sent_at: float) -> None:
        now, since = time.monotonic(), self._failing_since or sent_at
        if now - since >= PATIENCE:
            self._failing_since, self._rests_until = None, now + REST
        else:
            self._failing_since = since
