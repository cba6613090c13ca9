"""A model call that a tool makes, outside the conversation but inside the ledger."""

from collections.abc import Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from pawl.core.errors import ToolError
from pawl.core.events import ModelFailed, ModelReplied
from pawl.core.money import Price, usd
from pawl.session.halting import unless
from pawl.session.model import ModelError
from pawl.session.state import Block, Conversation

if TYPE_CHECKING:
    from pawl.session.session import Session

MAX_TOKENS = 2000


class WithFees(Price):
    fees = Decimal(0)

    def worst_case(self, input_tokens: int, output_tokens: int) -> Decimal:
        return super().worst_case(input_tokens, output_tokens) + self.fees


def side_call(session: "Session", prompt: str, tool: Mapping[str, Any] | None, fee: float, added_tokens: int) -> Block:
    runtime, model = session.runtime, session.runtime.model
    if tool and model.local:
        raise ToolError(f"The local model has no server-side {tool['name']}.")
    tools = [{"max_uses": 1, **tool}] if tool else []
    conversation, price = Conversation("Do as you are asked, briefly.", tools, prompt), WithFees(*model.price)
    price.fees = usd(fee) * sum(each["max_uses"] for each in tools)
    id = f"{session.task.id}:side"  # under the session's own id, the reply would join its conversation
    model.check_key()  # `pawl tool` and other engines get this far without one
    model.open()
    intent = runtime.ledger.reserve(
        id, session.task.feature, price, conversation.most_tokens + added_tokens, MAX_TOKENS
    )
    if not intent:
        raise ToolError(
            "This call might not fit under the cost ceiling, so it was not made. Finish with what you have."
        )
    runtime.journal.write(intent)
    try:
        message = unless(runtime.halted, model.send, model.body(conversation, intent.max_tokens))
    except ModelError as error:
        runtime.journal.write(ModelFailed(str(error), intent.reserved if error.billed else "0", session=id))
        raise ToolError(f"The model service failed. {error}") from None
    except BaseException:
        runtime.ledger.write_off(id)
        raise
    usage, scripted = message.get("usage", {}), message.get("id", "").startswith("msg_scripted_")
    uses = sum(count or 0 for count in (usage.get("server_tool_use") or {}).values())
    cost = price.cost(usage) + usd(fee) * uses
    runtime.journal.write(ModelReplied([], "", [], message["stop_reason"], usage, str(cost), scripted, session=id))
    if cost > usd(intent.reserved):
        session.ctx.flag("overspent", f"A tool's call cost ${cost:.4f}, over the ${usd(intent.reserved):.4f} reserved.")
    return message
