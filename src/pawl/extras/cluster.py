"""The coordinator's side of `--cluster`: sending a feature to a Dask worker, with a slice of the budget."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING

from pawl.core.cancel import run_cancellable
from pawl.core.errors import Ended, PawlError
from pawl.core.events import SIDE, Received, SessionStarted, SliceReturned
from pawl.core.extras import require_extra
from pawl.extras.worker import Order, Report, bundle, fulfil, unbundle
from pawl.runner.attempt import Attempt, Result
from pawl.runner.run import Run
from pawl.runner.store import saved_refs
from pawl.session.steering import take_messages

if TYPE_CHECKING:
    from distributed import Client

SMALLEST_SLICE, CENT = Decimal("0.25"), Decimal("0.01")
MOST_LOSSES = 3  # of workers, on one feature


@contextmanager
def connect(address: str) -> Iterator["Client"]:
    require_extra("cluster", "distributed")
    from distributed import Client

    try:
        client: Client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PawlError(f"No Dask scheduler answers at {address}: {error}", "Start one: `dask scheduler`.") from None
    with client:
        if not client.nthreads():
            raise PawlError(f"The scheduler at {address} has no workers.", f"Start one: `dask worker {address}`.")
        yield client


def on_a_worker(client: "Client", run: Run, attempt: Attempt) -> Result:
    journal, ledger, id = run.journal, run.runtime.ledger, attempt.feature.id
    session, losses = f"{id}#slice", 0
    wanted = max(ledger.budgets()[0].left / run.options.jobs, SMALLEST_SLICE)
    while losses < MOST_LOSSES:
        take_messages(run.runtime, id)  # a session on another machine has no inbox to look in
        # A cent over the feature's own ceiling, so that the worker can tell which of the two it has met.
        lent, was_all = ledger.lend(session, min(wanted, ledger.budgets(id)[1].left + CENT))
        try:
            journal.write(lent)
            report = run_cancellable(run.runtime.cancelled, _send, client, _order(run, attempt, Decimal(lent.reserved)))
            if report:
                unbundle(run.repo, report.refs, saved_refs(run.repo, id))
                journal.images.unpack(report.images)
                for event in report.events:
                    journal.write(event)
                journal.write(SliceReturned("", session=session))
        finally:
            ledger.write_off(session)  # if it has not come back, all of it may have been spent
        if not report:
            losses += 1
            journal.notice(f"{id}: its worker was lost. ${Decimal(lent.reserved):.2f} counts as spent.")
        elif report.error:
            raise PawlError(f"On a worker: {report.error}")
        elif report.result:
            return report.result._replace(attempt=attempt)
        elif report.halt and (was_all or report.halt[0] != "cost_cap"):
            raise Ended(*report.halt)
        else:
            wanted *= 2
        attempt = replace(attempt, progress=run.next_attempt(attempt.feature, attempt.base).progress)
    raise Ended("model_error", f"{MOST_LOSSES} workers were lost on {id}. Check the cluster.", exit_code=4)


def _order(run: Run, attempt: Attempt, money: Decimal) -> Order:
    journal, id = run.journal, attempt.feature.id
    sessions = {started.session for started in journal.all(SessionStarted) if started.feature == id}
    sessions |= {session + SIDE for session in sessions}
    events = [
        each
        for each in journal.events
        if each.session in sessions or (isinstance(each, Received) and each.feature == id)
    ]
    minutes = run.settings.rails.max_minutes - journal.minutes()
    code = bundle(run.repo, saved_refs(run.repo, id), attempt.base)
    overrides, ticket = dict(run.options.overrides), os.urandom(8).hex()
    images = journal.images.pack(events)
    return Order(journal.id, attempt, code, overrides, events, money, minutes, ticket, run.repo.prefix, images)


def _send(client: "Client", order: Order) -> Report | None:
    """None if the worker was lost. Dask then runs the task again by itself, but finds its one ticket used."""
    from distributed import KilledWorker, Queue

    tickets = Queue(order.ticket, client)
    tickets.put("go")
    try:
        report: Report | None = client.submit(fulfil, order, key=f"pawl-{order.ticket}").result()
    except KilledWorker:
        return None
    finally:
        tickets.close()
    return report
