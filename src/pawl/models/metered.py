"""The one way to call a model: reserve the worst case, send, wait out an outage, and record the cost."""

import random
import time
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from pawl.core.cancel import run_cancellable
from pawl.core.events import ModelFailed, ModelReplied, Notice
from pawl.core.ledger import Account
from pawl.core.money import Price, prompt_tokens
from pawl.models.conversation import Block
from pawl.models.limits import is_notice, reset_time, sleep_through
from pawl.models.provider import ModelError, Provider, Query
from pawl.models.refusals import in_reply, in_words

FIRST_WAIT, LONGEST_WAIT, PATIENCE = 1.0, 60.0, 30 * 60.0  # seconds
NO_USAGE = (
    "warning: The service reports no usage for {}, so such calls count at their reserved cost, which is far above "
    "the real one. Lower max_output_tokens to reserve less, or set a price of 0 if the model is free."
)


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
    """`next_query` is asked before each try, and `read` turns the reply into its event."""
    provider.open()
    retries = Retries(account, patience)
    while True:
        query = next_query()
        price = provider.price.cached_for_an_hour() if query.hour_cache else provider.price
        tokens = query.conversation.most_tokens + tool.tokens
        fees = tool.fee * tool.uses
        intent = account.ledger.reserve(account.session, account.feature, price, tokens, query.max_tokens, fees)
        if not intent:
            raise OverBudget
        account.record(intent)
        try:
            message = run_cancellable(account.cancelled, provider.send, query._replace(max_tokens=intent.max_tokens))
            _raise_if_limit_notice(message)
            break
        except ModelError as error:
            failure = in_words(str(error)) or error  # a content filter's error may look like one to retry
            if error.usage is not None:
                retries.wait_or_raise(failure, str(_cost(price, error.usage, tokens, 0)))
            else:
                retries.wait_or_raise(failure, intent.reserved if error.billed else "0")
    reply = read(message, query)
    uses = sum(used or 0 for used in (reply.usage.get("server_tool_use") or {}).values())
    cost = _cost(price, reply.usage, tokens, intent.max_tokens if message["content"] else 0)
    if cost > price.cost(reply.usage):
        _warn_once(account, NO_USAGE.format(provider.name))
    reply.cost = str(cost + tool.fee * uses)
    reply.session = account.session
    reply.scripted = message.get("id", "").startswith("msg_scripted_")
    account.record(reply)
    if refusal := in_reply(message):
        raise refusal
    return reply


def _cost(price: Price, usage: Block, most_input: int, most_output: int) -> Decimal:
    """A count that is missing or zero is taken at the most that it can have been."""
    usage = {**usage, "output_tokens": usage.get("output_tokens") or most_output}
    return price.cost(usage) if prompt_tokens(usage) else price.worst_case(most_input, usage["output_tokens"])


def _warn_once(account: Account, text: str) -> None:
    if all(notice.text != text for notice in account.ledger.journal.all(Notice)):
        account.ledger.journal.notice(text)


def _raise_if_limit_notice(message: Block) -> None:
    """A gateway in front of a subscription can pass its limit on as the model's words, which would be a claim."""
    content, usage, now = message["content"], message.get("usage") or {}, time.time()
    text = "".join(block.get("text", "") for block in content)
    if not is_notice(text) or any(block["type"] == "tool_use" for block in content):
        return
    if reset := reset_time(text, now):
        raise ModelError("retry", text, wait=reset - now, usage=usage)
    raise ModelError("none", f"{text}\nRun again once the limit has reset.", usage=usage)


class Retries:
    """The waits between one call's tries. An outage gets `patience` seconds; a limit is slept through."""

    def __init__(self, account: Account, patience: float) -> None:
        self.account, self.patience = account, patience
        self.tries, self.since = 0, 0.0  # of the current outage

    def wait_or_raise(self, error: ModelError, cost: str) -> None:
        """Record the failure, and return when it is time to try again."""
        account = self.account
        if not self.tries:
            self.since = time.monotonic()
        if error.cure != "retry" or time.monotonic() >= self.since + self.patience:
            account.record(ModelFailed(str(error), cost, session=account.session))
            raise error
        if error.wait > LONGEST_WAIT:
            account.record(ModelFailed(str(error), cost, session=account.session))
            if not sleep_through(account, str(error), time.time() + error.wait):
                late = (
                    f"The limit resets in {error.wait / 60:.0f} minutes, which is past safety_rails.max_sleep_minutes."
                )
                raise ModelError("none", f"{error}\n{late} Run again then.")
            self.tries = 0
            return
        doubled = FIRST_WAIT * 2.0 ** min(self.tries, 10) * random.uniform(0.75, 1)
        wait = round(min(max(doubled, error.wait), LONGEST_WAIT), 2)
        account.record(ModelFailed(str(error), cost, wait, session=account.session))
        run_cancellable(account.cancelled, time.sleep, wait)
        self.tries += 1
