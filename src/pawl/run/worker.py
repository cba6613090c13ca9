"""The worker's side of `--cluster`. It shares no disk with the coordinator, uses its own key, and never commits."""

import os
import subprocess
import tempfile
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from pawl.core.errors import Ended, PawlError
from pawl.core.events import Event, RunStarted
from pawl.core.journal import Journal
from pawl.features.feature import Feature
from pawl.kit.load import Kit
from pawl.run.attempts import Delivery, build
from pawl.run.feature_task import saved_refs
from pawl.run.lifetime import check_model
from pawl.run.parallel import set_up_elsewhere
from pawl.run.project import Project
from pawl.session.runtime import Runtime
from pawl.workspace.ignored import exclude_litter
from pawl.workspace.repo import Repo

SENT = "refs/pawl/sent"


class Order(NamedTuple):
    run: str
    feature: Feature
    head: str
    code: bytes  # a git bundle of `head` and the feature's saved work
    overrides: dict[str, Any]
    events: list[Event]  # the feature's own so far, so that a paused session goes on
    money: Decimal
    minutes: float
    ticket: str


class Report(NamedTuple):
    events: list[Event]
    refs: bytes = b""
    delivery: Delivery | None = None
    halt: tuple[str, str, int | None] | None = None
    error: str = ""


def fulfil(order: Order) -> Report | None:
    from distributed import Queue

    try:
        Queue(order.ticket).get(timeout="1s")
    except TimeoutError:
        return None
    journal = Journal()
    journal.id = f"{order.run}-worker"
    for event in (*order.events, RunStarted("run", "", {})):
        journal.write(event)
    with tempfile.TemporaryDirectory(prefix="pawl-worker-", ignore_cleanup_errors=True) as folder:
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        repo, known = Repo(Path(folder).resolve()), len(journal.events)
        try:
            report = Report([], delivery=_build(order, repo, journal))
        except Ended as end:
            report = Report([], halt=(end.stop, end.message, end.exit_code))
        except (PawlError, OSError) as error:
            report = Report([], error=str(error))
        refs = bundle(repo, saved_refs(order.feature.id), f"^{order.head}")
        return report._replace(events=[replace(event, time=0) for event in journal.events[known:]], refs=refs)


def _build(order: Order, repo: Repo, journal: Journal) -> Delivery:
    unbundle(repo, order.code, "refs/pawl")
    repo.git("checkout", "--quiet", "--detach", order.head)
    exclude_litter(repo.root)
    runtime = Runtime.of(Kit(repo.root, order.overrides), journal)
    ceiling = float(runtime.ledger.spent + order.money)
    rails = runtime.settings.rails._replace(max_cost_usd=ceiling, max_minutes=order.minutes)
    runtime.settings.rails = runtime.ledger.rails = rails
    runtime.settings.values["safety_rails"] = rails._asdict()
    try:
        check_model(runtime)
        runtime.kit.load()
        with set_up_elsewhere(Project.of(runtime, drafting=True)) as project:
            return build(project, order.feature)
    finally:
        runtime.model.close()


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
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        if data:
            repo.git("fetch", "--quiet", "--no-write-fetch-head", "--no-auto-gc", file.name, f"+{refs}/*:{refs}/*")
