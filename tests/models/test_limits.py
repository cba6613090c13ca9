"""Usage limits: reading the reset, and sleeping until it."""

import threading
import time
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console
from strategies import one_of

from pawl.cli.live.layout import picture
from pawl.core import events as e
from pawl.core.errors import Ended
from pawl.core.journal import Journal
from pawl.core.ledger import Account, Ledger
from pawl.core.settings import Rails
from pawl.models import limits
from pawl.report.progress import Progress
from pawl.report.words import clock_time

NOW = datetime.fromisoformat("2026-12-26T12:00Z").timestamp()  # a Saturday
RESETS = {
    "Claude AI usage limit reached|1798300800": "2026-12-26T16:00Z",
    "You've hit your limit · resets 3am (Europe/Berlin)": "2026-12-27T02:00Z",
    "5-hour limit reached ∙ resets 12:30pm (UTC)": "2026-12-26T12:30Z",
    "Session limit reached ∙ resets 11:58am (UTC)": "2026-12-26T11:58Z",
    "Your limit will reset at 12am (Asia/Tokyo).": "2026-12-26T15:00Z",
    "Weekly limit reached · resets Jan 2, 9am (America/New_York)": "2027-01-02T14:00Z",
    "You've hit your weekly limit · resets Mon 12:00am (UTC)": "2026-12-28T00:00Z",
    "You're out of extra usage · resets Dec 28 at 3pm (UTC)": "2026-12-28T15:00Z",
    "You will regain access on 2027-01-01 at 00:00 UTC.": "2027-01-01T00:00Z",
    "The quota resets at 2026-12-26T14:05:00Z": "2026-12-26T14:05Z",
    "Upgrade, or try again at Jan 5th, 2027 3:45 PM UTC.": "2027-01-05T15:45Z",
    "You've hit your usage limit. Try again in 1 day 2 hours 5 minutes. See 3 more plans.": "2026-12-27T14:05Z",
    "Your quota will reset after 2h3m4s.": "2026-12-26T14:03:04Z",
}


@pytest.mark.parametrize("text", RESETS)
def test_a_reset_is_read(text):
    assert limits.reset_time(text, NOW) == datetime.fromisoformat(RESETS[text]).timestamp()


@pytest.mark.parametrize(
    "text", ["Try again later.", "resets 3am (Mars/Olympus)", "resets at 27:00", "resets Feb 30, 3pm", "retry in 20ms"]
)
def test_what_names_no_time_has_no_reset(text):
    assert limits.reset_time(text, NOW) is None


@given(one_of(*RESETS), one_of(*"9:/ ("), st.integers(0, 2), st.data())
def test_a_damaged_notice_never_raises(text, put_in, cut, data):
    at = data.draw(st.integers(0, len(text) - 1))
    found = limits.reset_time(text[:at] + put_in + text[at + cut :], NOW)
    assert found is None or found > 0


def test_a_model_that_writes_about_limits_sends_no_notice():
    assert limits.is_notice("You've hit your limit · resets 3am")
    assert not limits.is_notice("The API now answers 'usage limit reached' and resets at 3am.")


def account_for(max_sleep_minutes):
    journal = Journal()
    journal.write(e.RunStarted("run", "m", {}))
    rails = Rails(1, 1, 1, 1, 1, 1, None, max_sleep_minutes=max_sleep_minutes)
    return Account(Ledger(journal, rails), "add#1", "add", journal.write, threading.Event())


def test_a_reset_within_the_bound_is_slept_through_and_no_other(monkeypatch):
    monkeypatch.setattr(limits, "MARGIN", 0)
    account = account_for(60)
    assert not limits.sleep_through(account, "Try again in 61 minutes.")
    assert not limits.sleep_through(account, "Try again later.")
    assert limits.sleep_through(account, "Try again in 0.05s.")
    [pause] = account.ledger.journal.all(e.Paused)
    assert time.time() >= pause.until


def test_the_bound_is_on_all_of_a_runs_sleep_and_a_sleep_can_be_cancelled():
    account = account_for(60)
    account.record(e.Paused("", time.time(), time=time.time() - 50 * 60))
    assert not limits.sleep_through(account, "Try again in 20 minutes.")
    account.cancelled.set()
    with pytest.raises(Ended):
        limits.sleep_through(account, "Try again in 5 minutes.")


def test_sleep_is_not_active_time_and_overlapping_sleeps_count_once():
    journal = Journal()
    journal.write(e.RunStarted("run", "m", {}, time=600))
    journal.write(e.Paused("", 6000, time=660))
    journal.write(e.Paused("", 6060, time=700))
    assert [journal.minutes(now) for now in (3000, 6060, 6120)] == [1, 1, 2]
    journal.write(e.RunStarted("run", "m", {}, time=9000))  # it was killed in its sleep
    assert journal.minutes(9060) == 2


def test_the_user_is_told_until_when(tmp_path):
    progress = Progress(tmp_path)
    progress.take(e.SessionStarted("build", "", [], "", "add", session="add#1"))
    assert f"Sleeping until {clock_time(NOW)}" in progress.line(e.Paused("Limit.", NOW, session="add#1", time=1))
    assert clock_time(NOW) in progress.open["add#1"].reason


def test_the_live_view_says_until_when_and_its_clock_stands_still(tmp_path):
    progress, console = Progress(tmp_path), Console(width=120, height=30)
    progress.run = progress.clock.write(e.RunStarted("run", "m", Rails(9, 1, 1, 1, 1, 480, None)._asdict(), time=NOW))
    progress.take(e.Paused("Limit.", NOW + 7200, session="add#1", time=NOW + 30))
    with console.capture() as screen:
        console.print(picture(progress, console.size, NOW + 3600))
    assert f"until {clock_time(NOW + 7200)}" in screen.get() and " 30 s of 480 min" in screen.get()
