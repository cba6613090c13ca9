"""Usage limits, under any engine: telling a notice of one, reading when it resets, and sleeping until then."""

import re
import threading
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pawl.core.cancel import check_cancelled
from pawl.core.events import Paused
from pawl.core.ledger import Account

KIND = r"(claude (ai )?)?((opus|sonnet) )?(usage|session|weekly|monthly spend|\d+-hour|opus|sonnet)"
NOTICE = re.compile(
    rf"\W*({KIND} limit reached|you(.ve| have) (hit|reached) your ({KIND} )?limit|you(.re| are) out of (extra )?usage)",
    re.IGNORECASE,
)
LONGEST_NOTICE = 400  # characters
STAMP = re.compile(r"limit reached\|(\d{10})\b", re.IGNORECASE)
RESET = re.compile(r"\b(?:resets?|try again|retry|regain access)\s+([^\n]{1,80})", re.IGNORECASE)
SPAN = re.compile(r"(\d+(?:\.\d+)?) ?(d|h|m(?!s|illi|onth)|s)", re.IGNORECASE)
SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
CLOCK = re.compile(
    r"(?:(?:at|on) )?(?P<day>[\w ,-]*?)(?:T|,? at |,? |\b)"
    r"(?P<hour>\d\d?)(?=:\d\d| ?[ap]m\b)(?::(?P<minute>\d\d))?(?::[\d.]+)? ?(?P<half>[ap]m\b)?"
    r" ?\(?(?P<zone>(?-i:UTC|Z\b|[A-Z]\w+/[\w/+-]+))?",
    re.IGNORECASE,
)
DAY_FORMS = ("%Y-%m-%d", "%b %d", "%B %d", "%b %d %Y", "%B %d %Y", "%a", "%A")
JUST_PASSED = 300  # seconds; a clock time this recent means today, as services round it down
MARGIN = 30.0  # seconds after the reset, since clocks differ


def is_notice(text: str) -> bool:
    """Whether a reply is the service's word that a limit is reached, and not the model's own."""
    return len(text) <= LONGEST_NOTICE and bool(NOTICE.match(text))


def reset_time(text: str, now: float) -> float | None:
    """When a limit resets, if `text` says. A clock time with no zone is this machine's."""
    if stamp := STAMP.search(text):
        return float(stamp[1])
    for words in RESET.findall(text):
        if re.match(r"(in|after) \d", words) and (spans := SPAN.findall(re.split(r"\. |[(;]", words)[0])):
            return now + sum(float(number) * SECONDS[unit.lower()] for number, unit in spans)
        if (clock := CLOCK.match(words)) and (moment := next(_moments(clock, now), None)):
            return moment
    return None


def _moments(clock: re.Match[str], now: float) -> Iterator[float]:
    """The times in the coming year that fit the clock and its day, which may lack a year or be only a weekday."""
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"].lower() == "pm" else 0)
    try:
        zone = ZoneInfo("UTC" if clock["zone"] == "Z" else clock["zone"]) if clock["zone"] else None
        today = datetime.fromtimestamp(now, zone).replace(hour=hour, minute=int(clock["minute"] or 0), second=0)
    except (ValueError, OSError, ZoneInfoNotFoundError):
        return
    day = _plain(clock["day"])
    for moment in (today.replace(microsecond=0) + timedelta(days=days) for days in range(366)):
        fits = not day or any(_plain(moment.strftime(form)) == day for form in DAY_FORMS)
        if fits and moment.timestamp() > now - JUST_PASSED:
            yield moment.timestamp()


def _plain(day: str) -> str:
    return re.sub(r",|\b0|(?<=\d)(st|nd|rd|th)", "", day.lower()).strip()


def sleep_through(account: Account, text: str, reset: float | None = None) -> bool:
    """Sleep until `reset`, or the one that `text` names, and return True. The run's clock stops meanwhile.

    Returns False at once if there is none, or if it would take the run's sleep past `max_sleep_minutes`.
    """
    now, ledger = time.time(), account.ledger
    if not (reset := reset or reset_time(text, now)):
        return False
    until = max(reset, now) + MARGIN
    if ledger.journal.seconds_asleep(now) + until - now > ledger.rails.max_sleep_minutes * 60:
        return False
    account.record(Paused(text, until, session=account.session))
    sleep_until(until, account.cancelled)
    return True


def sleep_until(until: float, cancelled: threading.Event) -> None:
    """By the wall clock, in short waits: a timer stands still while the machine is suspended."""
    while (left := until - time.time()) > 0:
        cancelled.wait(min(left, 10))
        check_cancelled(cancelled)
