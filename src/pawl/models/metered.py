"""The one way to call a model: reserve the worst case, send, wait out an outage, and record the cost."""

import random
import time
from collections.abc import Callable
from decimal import Decimal
from itertools import count
from typing import NamedTuple

from pawl.core.cancel import run_cancellable
from pawl.core.events import ModelFailed, ModelReplied
from pawl.core.ledger import Account
from pawl.models.conversation import Block
from pawl.models.provider import ModelError, Provider, Query

FIRST_WAIT, LONGEST_WAIT, PATIENCE = 1.0, 60.0, 30 * 60.0  # seconds


class OverBudget(Exception):
    """Not even a short reply fits under the ceilings."""


class ServerTool(NamedTuple):
    """What a tool that runs at the service can add to a call's cost."""

    fee: Decimal = Decimal(0)  # for each use
    uses: int = 0
    tokens: int = 0  # of input


NO_TOOL = ServerTool()


def metered(
    provider: Provider,
    account: Account,
    next_query: Callable[[], Query],
    read: Callable[[Block, Query], ModelReplied],
    patience: float = PATIENCE,
    tool: ServerTool = NO_TOOL,
) -> ModelReplied:
    """`next_query` is asked before each try, and `read` words the reply for the journal."""
    provider.open()
    deadline = None
    for tries in count():
        query = next_query()
        tokens = query.conversation.most_tokens + tool.tokens
        wanted = (provider.price, tokens, query.max_tokens, tool.fee * tool.uses)
        if not (intent := account.ledger.reserve(account.session, account.feature, *wanted)):
            raise OverBudget
        account.record(intent)
        try:
            message = run_cancellable(account.cancelled, provider.send, query._replace(max_tokens=intent.max_tokens))
            break
        except ModelError as error:
            deadline = deadline or time.monotonic() + patience
            wait = _back_off(tries, error) if error.cure == "retry" and time.monotonic() < deadline else None
            cost = intent.reserved if error.billed else "0"
            account.record(ModelFailed(str(error), cost, wait or 0, session=account.session))
            if wait is None:
                raise
        run_cancellable(account.cancelled, time.sleep, wait)
    reply = read(message, query)
    uses = sum(used or 0 for used in (reply.usage.get("server_tool_use") or {}).values())
    reply.cost = str(provider.price.cost(reply.usage) + tool.fee * uses)
    reply.session, reply.scripted = account.session, message.get("id", "").startswith("msg_scripted_")
    account.record(reply)
    return reply


def _back_off(tries: int, error: ModelError) -> float:
    doubled = FIRST_WAIT * 2.0 ** min(tries, 10) * random.uniform(0.75, 1)
    return round(min(max(doubled, error.wait), LONGEST_WAIT), 2)
