"""The coordinator's side of `--cluster`: sending a feature to a Dask worker, with a slice of the budget."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from pawl.core.errors import Ended, PawlError
from pawl.core.events import SliceReturned
from pawl.features.feature import Feature
from pawl.run.attempts import Delivery
from pawl.run.feature_task import saved_refs
from pawl.run.parallel import Executor
from pawl.run.project import Project
from pawl.run.worker import Order, Report, bundle, fulfil, unbundle
from pawl.session.halting import unless

if TYPE_CHECKING:
    from distributed import Client

SMALLEST_SLICE, CENT = Decimal("0.25"), Decimal("0.01")
MOST_LOSSES = 3  # of workers, on one feature


@contextmanager
def connect(address: str) -> Iterator["Client"]:
    try:
        from distributed import Client
    except ImportError:
        raise PawlError("--cluster needs Dask.", 'In a clone of Pawl, run: pip install ".[cluster]"') from None
    try:
        client: Client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PawlError(f"No Dask scheduler answers at {address}: {error}", "Start one: `dask scheduler`.") from None
    with client:
        if not client.nthreads():
            raise PawlError(f"The scheduler at {address} has no workers.", f"Start one: `dask worker {address}`.")
        yield client


def on_cluster(project: Project, client: "Client", overrides: Mapping[str, Any], jobs: int) -> Executor:
    runtime, ledger = project.runtime, project.runtime.ledger

    def execute(feature: Feature, head: str) -> Delivery:
        session, losses = f"{feature.id}#slice", 0
        wanted = max(ledger.budgets()[0].left / jobs, SMALLEST_SLICE)
        while losses < MOST_LOSSES:
            # A cent over the feature's own ceiling, so that the worker can tell which of the two it has met.
            lent, was_all = ledger.lend(session, min(wanted, ledger.budgets(feature.id)[1].left + CENT))
            try:
                runtime.journal.write(lent)
                report = unless(runtime.halted, _send, client, _order(project, feature, head, overrides, lent.reserved))
                if report:
                    unbundle(project.repo, report.refs, saved_refs(feature.id))
                    for event in report.events:
                        runtime.journal.write(event)
                    runtime.journal.write(SliceReturned("", session=session))
            finally:
                ledger.write_off(session)  # if it has not come back, all of it may have been spent
            if not report:
                losses += 1
                runtime.journal.notice(
                    f"{feature.id}: its worker was lost. ${Decimal(lent.reserved):.2f} counts as spent."
                )
            elif report.error:
                raise PawlError(f"On a worker: {report.error}")
            elif report.delivery:
                return report.delivery
            elif report.halt and (was_all or report.halt[0] != "cost_cap"):
                raise Ended(*report.halt)
            else:
                wanted *= 2
        raise Ended("model_error", f"{MOST_LOSSES} workers were lost on {feature.id}. Check the cluster.", exit_code=4)

    return execute


def _order(project: Project, feature: Feature, head: str, overrides: Mapping[str, Any], money: str) -> Order:
    journal = project.runtime.journal
    own = [
        e for e in journal.events if e.session.startswith(f"{feature.id}#") or getattr(e, "feature", "") == feature.id
    ]
    events = [event for event in own if event.session != f"{feature.id}#slice"]
    minutes = project.runtime.settings.rails.max_minutes - journal.minutes()
    code = bundle(project.repo, saved_refs(feature.id), head)
    return Order(journal.id, feature, head, code, dict(overrides), events, Decimal(money), minutes, os.urandom(8).hex())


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
