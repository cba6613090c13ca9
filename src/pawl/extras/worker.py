"""The worker's side of `--cluster`. It shares no disk with the coordinator, uses its own key, and never commits."""

import os
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from pawl.core.errors import Ended, PawlError
from pawl.core.events import Event, RunStarted
from pawl.core.journal import Journal
from pawl.core.spans import recording
from pawl.engines.readiness import check_model
from pawl.kit.load import Kit
from pawl.runner.attempt import Attempt, Result, attempt
from pawl.runner.store import saved_refs
from pawl.session.runtime import Runtime
from pawl.workspace.checkouts import Checkouts
from pawl.workspace.git import Repo, run_git

SENT = "refs/pawl/sent"


class Order(NamedTuple):
    run: str
    attempt: Attempt
    code: bytes  # a git bundle of its base and the feature's saved work
    overrides: dict[str, Any]
    events: list[Event]  # the feature's own so far, so that a paused session goes on
    money: Decimal
    minutes: float
    ticket: str
    folder: str = ""  # the kit's, from the top of the repository
    images: Mapping[str, bytes] = {}  # the files that `events` refer to


class Report(NamedTuple):
    events: list[Event]
    refs: bytes = b""
    result: Result | None = None
    halt: tuple[str, str, int | None] | None = None
    error: str = ""
    images: Mapping[str, bytes] = {}


def fulfil(order: Order) -> Report | None:
    from distributed import Queue

    try:
        Queue(order.ticket).get(timeout="1s")
    except TimeoutError:
        return None
    journal = Journal()
    journal.id = order.run
    journal.images.unpack(order.images)
    for event in (*order.events, RunStarted("run", "", {})):
        journal.write(event)
    with tempfile.TemporaryDirectory(prefix="pawl-worker-", ignore_cleanup_errors=True) as folder:
        run_git(Path(folder), "init", "--quiet", "project")
        repo, known = Repo(Path(folder, "project", order.folder).resolve()), len(journal.events)
        try:
            report = Report([], result=_attempt(order, repo, journal))
        except Ended as end:
            report = Report([], halt=(end.stop, end.message, end.exit_code))
        except (PawlError, OSError) as error:
            report = Report([], error=str(error))
        refs = bundle(repo.top, saved_refs(repo, order.attempt.feature.id), f"^{order.attempt.base}")
        events = [replace(event, time=0) for event in journal.events[known:]]
        return report._replace(events=events, refs=refs, images=journal.images.pack(events))


def _attempt(order: Order, repo: Repo, journal: Journal) -> Result:
    unbundle(repo.top, order.code, "refs/pawl")
    repo.top.git("checkout", "--quiet", "--detach", order.attempt.base)
    runtime = Runtime.of(Kit(repo.root, order.overrides), journal)
    ceiling = float(runtime.ledger.spent + order.money)
    settings = runtime.kit.settings
    rails = settings.rails._replace(max_cost_usd=ceiling, max_minutes=order.minutes)
    settings.rails = runtime.ledger.rails = rails
    settings.values["safety_rails"] = rails._asdict()
    try:
        check_model(runtime)
        runtime.kit.load()
        with recording(journal), Checkouts(repo, settings, repo.top.root.with_name("checkouts")) as checkouts:
            return attempt(runtime, checkouts, order.attempt)
    finally:
        runtime.providers.close()


def bundle(repo: Repo, saved: str, head: str) -> bytes:
    """The refs under `saved`, with the commit `head` or, as `^head`, without what it holds. May be empty."""
    sent = "" if head.startswith("^") else f"{SENT}/{os.urandom(4).hex()}"  # a bundle can only hold refs
    if sent:
        repo.git("update-ref", sent, head)
    try:
        return repo.raw("bundle", "create", "--quiet", "-", f"--glob={saved}/*", sent or head, check=bool(sent))
    finally:
        if sent:
            repo.git("update-ref", "-d", sent)


def unbundle(repo: Repo, data: bytes, refs: str) -> None:
    """Take only what lies under `refs`."""
    with tempfile.NamedTemporaryFile(prefix="pawl-") as file:
        file.write(data)
        file.flush()
        if data:
            repo.git("fetch", "--quiet", "--no-write-fetch-head", "--no-auto-gc", file.name, f"+{refs}/*:{refs}/*")
