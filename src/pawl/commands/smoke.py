"""`pawl smoke`: what Pawl assumes of a model service, tried against the real one. No tool is run."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from pawl.core.errors import PawlError, ToolError
from pawl.core.events import ModelCalled, ModelReplied
from pawl.core.journal import Journal
from pawl.core.ledger import SHARES
from pawl.core.money import prompt_tokens
from pawl.core.tools import Call, Result
from pawl.engines.run import new_session
from pawl.kit.load import Kit
from pawl.kit.tools import validate
from pawl.models.actions import Malformed
from pawl.models.claude import effort_for, has_hour_cache, thinks_adaptively
from pawl.models.conversation import Block, Conversation
from pawl.models.metered import OverBudget, metered
from pawl.models.provider import ModelError, Query
from pawl.models.refusals import Refusal
from pawl.models.request import eager
from pawl.session.assignment import in_users_tree
from pawl.session.runtime import Runtime
from pawl.session.session import Session

OK, DIFFERS, UNCHECKED = "ok", "differs", "cannot be checked"
REPLY_TOKENS, CUT_TOKENS = 2000, 16
LARGEST_CACHE_MINIMUM = 4096  # tokens; some models cache no shorter prompt
PATH, WORD = "word.txt", "marigold"
FILLER = "The sky is blue. "  # at least four tokens

Outcome = tuple[str, str]  # the result, and what was seen


class Finding(NamedTuple):
    result: str
    check: str
    detail: str


class Exchange(NamedTuple):
    message: Block
    reply: ModelReplied
    most_input: int  # tokens, as they were reserved
    most_output: int


@contextmanager
def open_smoke(root: Path, model: str | None, max_cost: float) -> Iterator["Smoke"]:
    overrides = {"engine": "api", "safety_rails": {"max_cost_usd": max_cost}, **({"model": model} if model else {})}
    runtime = Runtime.of(Kit(root, overrides), Journal())
    with closing(runtime.providers):
        _ = runtime.providers.main.price
        runtime.providers.main.check_key()
        session = new_session(runtime, in_users_tree(runtime, "smoke", "ask", "", runtime.kit.offered()))
        with session.resources:
            yield Smoke(session)


class Smoke:
    """Each check is a method that gives an Outcome. `session` lends its system prompt, tools and account."""

    def __init__(self, session: Session) -> None:
        self.session, self.account, self.provider = session, session.account, session.assignment.provider
        self.limit: int = session.settings["max_output_tokens"] or self.provider.max_tokens
        self.main = self.conversation("smoke_call", path=PATH)
        self.exchanges: list[Exchange] = []
        self.call: Call | None = None  # the model's read_file
        self.second: ModelReplied | None = None  # the second reply in `main`

    def findings(self) -> Iterator[Finding]:
        """After a refusal nothing more is sent, since that would be a refused request in other words."""
        checks: dict[str, Callable[[], Outcome]] = {
            "free request": self.free_request,
            "login, prompt": self.login_and_prompt,
            "model": self.model,
            "tool call": self.tool_call,
            "tool result": self.tool_result,
            "cache read": self.cache_read,
            "one-hour cache": self.hour_cache,
            "effort": self.effort,
            "thinking": self.thinking,
            "cut reply": self.cut_reply,
            "overflow": self.overflow,
            "output limit": self.output_limit,  # last of the calls, since it reserves the most
            "usage": self.usage,
            "reservation": self.reservation,
        }
        stopped = ""
        for name, check in checks.items():
            try:
                result, detail = (UNCHECKED, stopped) if stopped else check()
            except OverBudget:
                result, detail = UNCHECKED, "The call would not fit under --max-cost."
            except (ModelError, PawlError) as error:
                result, detail = DIFFERS, str(error)
                stopped = "Nothing is sent after a refusal." if isinstance(error, Refusal) else ""
            if not (stopped or self.exchanges) and (result == DIFFERS or check == self.login_and_prompt):
                stopped = "No request was answered."
            yield Finding(result, name, detail)
        yield Finding(UNCHECKED, "failures", "Refusals, filters, rate limits and outages are never provoked.")

    def conversation(self, prompt: str, **values: object) -> Conversation:
        session = self.session
        tools = eager(session.dialect.sent_tools())
        return Conversation(session.system(), tools, session.kit.prompt(prompt, **values))

    def short(self, filler: str = "") -> Conversation:
        return self.conversation("smoke_short", filler=filler)

    def query(self, conversation: Conversation) -> Query:
        dialect, tokens = self.session.dialect, min(REPLY_TOKENS, self.limit)
        return Query(conversation, tokens, prefill=dialect.prefill(), stops=dialect.stops())

    def send(self, query: Query) -> Exchange:
        """One try, through the ledger."""
        message: Block = {}

        def read(answer: Block, _: Query) -> ModelReplied:
            message.update(answer)
            content = [block for block in answer["content"] if block["type"] != "text" or block["text"].strip()]
            text = "\n".join(block["text"] for block in content if block["type"] == "text")
            return ModelReplied(content, text, [], answer["stop_reason"], answer.get("usage") or {}, "0")

        query.conversation.seal()
        reply = metered(self.provider, self.account, lambda: query, read, patience=0)
        allowed = self.account.ledger.journal.all(ModelCalled)[-1].max_tokens
        self.exchanges.append(Exchange(message, reply, query.conversation.most_tokens, allowed))
        return self.exchanges[-1]

    def free_request(self) -> Outcome:
        doubt = self.provider.probe()
        return (UNCHECKED, doubt) if doubt else (OK, "Answered, so `pawl doctor` can try the login and the model.")

    def login_and_prompt(self) -> Outcome:
        self.send(self.query(self.main))
        return OK, f"Pawl's system prompt and {len(self.session.tools)} tools were answered, and not refused."

    def model(self) -> Outcome:
        """A gateway may put its maker before the name, or a date after it."""
        asked, answered = self.provider.name, self.exchanges[0].message.get("model")
        if not answered or self.provider.local:
            return UNCHECKED, "The reply names no model that can be compared."
        same = asked.replace(".", "-") in answered.replace(".", "-") or answered in asked
        return (OK, answered) if same else (DIFFERS, f"{answered} answered, and is priced as {asked}.")

    def tool_call(self) -> Outcome:
        reply = self.exchanges[0].reply
        try:
            calls = self.session.dialect.calls(reply.content, reply.text, 0)
        except Malformed as problem:
            return DIFFERS, f"The reply held no usable call. {problem}"
        if "read_file" not in self.session.tools:
            return UNCHECKED, "read_file is not among the tools."
        if [call.name for call in calls] != ["read_file"]:
            return DIFFERS, f"Expected one call of read_file, and got: {reply.text[:80] or calls[0].name}"
        try:
            validate(self.session.tools["read_file"], calls[0])
        except ToolError as error:
            return DIFFERS, str(error)
        self.call = calls[0]
        return OK, f"read_file, with its purpose: {self.call.reasoning[:80]}"

    def tool_result(self) -> Outcome:
        if not self.call:
            return UNCHECKED, "There was no call to answer."
        self.main.add_reply(self.exchanges[0].reply)
        self.main.answer(self.call, Result(WORD))
        self.second = self.send(self.query(self.main)).reply
        if WORD in str(self.second.content).lower():
            return OK, "The model repeated a word that only the result held."
        return DIFFERS, f"The reply lacks the word that the result held: {self.second.text[:80]}"

    def cache_read(self) -> Outcome:
        usage = (self.second or self.send(self.query(self.main)).reply).usage
        read, whole = usage.get("cache_read_input_tokens"), prompt_tokens(usage)
        if read:
            return OK, f"{read} of {whole} tokens came from the cache."
        if whole < LARGEST_CACHE_MINIMUM:
            return UNCHECKED, f"None was reported, but some models cache no prompt as short as {whole} tokens."
        return DIFFERS, f"None of {whole} tokens came from the cache, so every step pays for the whole conversation."

    def hour_cache(self) -> Outcome:
        if not has_hour_cache(self.provider.name):
            return UNCHECKED, "Pawl does not ask this model for it."
        unseen = os.urandom(4).hex()  # or an earlier check's entry would be read, and nothing written
        conversation = self.short(f"Note {unseen}: {FILLER * (LARGEST_CACHE_MINIMUM // 8)}")
        usage = self.send(self.query(conversation)._replace(hour_cache=True)).reply.usage
        if written := (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens"):
            return OK, f"{written} tokens were written for an hour."
        return DIFFERS, "Accepted, but no write for an hour was reported."

    def effort(self) -> Outcome:
        if not effort_for(self.provider.name, "low"):
            return UNCHECKED, "This model has none, so Pawl sends none."
        self.send(self.query(self.short())._replace(effort="low"))
        return OK, "`low` was accepted. A reply cannot show whether it was obeyed."

    def thinking(self) -> Outcome:
        effort = "high" if thinks_adaptively(self.provider.name) else None
        self.send(self.query(self.conversation("smoke_puzzle"))._replace(effort=effort))
        blocks = [block for each in self.exchanges for block in each.reply.content if block["type"] == "thinking"]
        if any(block.get("thinking") for block in blocks):
            return OK, "The service sent a summary, which `pawl trace` shows."
        return (DIFFERS, "Thinking blocks came empty.") if blocks else (UNCHECKED, "No reply held a thinking block.")

    def cut_reply(self) -> Outcome:
        reply = self.send(Query(self.conversation("smoke_long"), CUT_TOKENS)).reply
        written = reply.usage.get("output_tokens") or 0
        if reply.stop_reason == "max_tokens":
            return OK, f"At a limit of {CUT_TOKENS} tokens, the reply stopped with max_tokens."
        if 0 < written < CUT_TOKENS:
            return UNCHECKED, "The model finished before the limit."
        return DIFFERS, f"It stopped with {reply.stop_reason} after {written} tokens, so a cut reply looks whole."

    def overflow(self) -> Outcome:
        window = self.provider.window
        if self.provider.price.worst_case(window, 1):
            return UNCHECKED, "Tried only on a model priced at zero: a prompt that is accepted would be billed."
        try:
            reply = self.send(Query(self.short(FILLER * (window // 4 + 1)), CUT_TOKENS)).reply
        except Refusal:
            raise
        except ModelError as error:
            if error.cure == "compact":
                return OK, f"Recognised: {str(error)[:120]}"
            return DIFFERS, f"Not recognised as an overflow: {error}"
        if reply.stop_reason == "model_context_window_exceeded":
            return OK, f"Recognised: {reply.stop_reason}"
        if 0 < (counted := prompt_tokens(reply.usage)) <= window:
            return DIFFERS, f"The prompt was silently cut to {counted} tokens. Set context.max_tokens below that."
        return UNCHECKED, "The service's window is larger than context.max_tokens."

    def output_limit(self) -> Outcome:
        wanted = self.limit
        exchange = self.send(self.query(self.short())._replace(max_tokens=wanted))
        if exchange.most_output == wanted:
            return OK, f"{wanted} tokens were accepted."
        needed = self.account.ledger.spent + SHARES * self.provider.price.worst_case(exchange.most_input, wanted)
        fix = f"--max-cost {math.ceil(needed)} tries them all; only what is used is billed."
        return UNCHECKED, f"{exchange.most_output} of {wanted} tokens fitted the ceiling, and were accepted. {fix}"

    def usage(self) -> Outcome:
        usages = [exchange.reply.usage for exchange in self.exchanges]
        if missing := sum(not (prompt_tokens(usage) and usage.get("output_tokens")) for usage in usages):
            return DIFFERS, f"{missing} of {len(usages)} replies lacked a count, so they cost what was reserved."
        return OK, f"All {len(usages)} replies counted their input and output."

    def reservation(self) -> Outcome:
        """The ceiling holds only if no call uses more than was reserved for it."""
        counted = [exchange for exchange in self.exchanges if prompt_tokens(exchange.reply.usage)]
        for _, reply, most_input, most_output in counted:
            read, written = prompt_tokens(reply.usage), reply.usage.get("output_tokens") or 0
            if read > most_input or written > most_output:
                seen = f"{read} tokens in and {written} out, where {most_input} and {most_output} were reserved"
                return DIFFERS, f"A call used {seen}. A ceiling can be passed."
        return (OK, "No call used more tokens than were reserved.") if counted else (UNCHECKED, "Nothing was counted.")
