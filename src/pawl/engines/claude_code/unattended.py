"""The adapter's host under the runner: Claude Code's steps and calls become the session's own events."""

import json
import time
from pathlib import Path

from pawl.core import events as e
from pawl.core.hooks import Deny, Reply, Request
from pawl.core.tools import Call, Result
from pawl.engines.claude_code.adapter import respond
from pawl.engines.claude_code.transcript import Json, Transcript, price_of, text_of
from pawl.engines.handover import record_step
from pawl.models.refusals import in_reply, in_words
from pawl.session.refusals import refused
from pawl.session.session import Session
from pawl.session.steering import hear_user

BEFORE_A_STEP = ("UserPromptSubmit", "PostToolBatch")
REPLY_TIMEOUT = 600  # seconds for the rest of a reply to stream, once its first call is whole
WRITE_DELAY = 0.5  # seconds for Claude Code to write a sub-agent's last message to its transcript


class Unattended:
    def __init__(self, session: Session, transcript: str) -> None:
        self.session, self.root, self.heard = session, session.assignment.root, False
        self.transcript = Transcript(transcript, {})
        self._told, self._started = 0, dict[str, float]()
        self._known = _messages_in(transcript, session)
        # These go in its system prompt, which outlasts its compactions.
        self.root_rules = {note.key: session.masks.mask(note.text) for note in session.kit.rules.always()}
        self._sub_agent = ""  # whose event is being answered
        self._has_rule = {("", key) for key in self.root_rules}  # by sub-agent and key
        self._record(self.transcript.read_on()[session.state.steps :])  # those that a kill kept from the journal

    def answer(self, event: Json) -> Json:
        self.heard, self.transcript.path = True, event["transcript_path"]
        if event["hook_event_name"] in BEFORE_A_STEP and not event.get("agent_id"):  # a sub-agent would keep it
            hear_user(self.session)
        self._sub_agent = event.get("agent_id") or ""
        try:
            return {"hookSpecificOutput": respond(self, event)}
        finally:
            self._sub_agent = ""

    def catch_up(self, until_call: str = "", timeout: float = 0) -> None:
        self._record(self.transcript.read_on(until_call, timeout))

    def end_if_refused(self) -> None:
        """A sub-agent's refusal counts too: its parent would otherwise ask again in other words."""
        for message in self.transcript.errors:
            if refusal := in_reply(message) or in_words(text_of(message)):
                raise refused(self.session, refusal)

    def before_model(self) -> None:
        """As under Pawl's own loop, the ceiling holds whichever hooks there are."""
        self.catch_up()
        self.end_if_refused()
        ctx = self.session.ctx
        price = price_of(ctx.settings["model"], ctx.settings)
        self.session.fire("before_model", Request(price, 0, self.session.assignment.provider.max_tokens))
        if any(budget.left <= 0 for budget in ctx.budgets):
            raise self.session.ending("cost_cap", "The cost ceiling is reached.")

    def after_model(self, reply: Reply) -> None:
        self.catch_up(reply.calls[0].id if reply.calls else "", 5)
        for call in reply.calls:
            if call.id not in self._started:  # Claude Code refused it before any hook was asked
                self._begin(call)
            self._finish(call, Result("Claude Code did not run this call.", is_error=True))
        self.session.fire("after_model", reply)

    def before_tool(self, call: Call) -> Deny | None:
        self.catch_up(call.id, REPLY_TIMEOUT)
        self.end_if_refused()
        self._begin(call)
        denied, ours = self.session.fire("before_tool", call), self.session.tools.get(call.name)
        if not denied and ours and ours.privilege == "write_gated":
            denied = self.session.ctx.approve(call, f"{call.name} needs a person's approval.")
        if denied:
            self.after_tool(call, Result(denied.reason, is_error=True))
        return denied

    def after_tool(self, call: Call, result: Result) -> None:
        try:
            self.session.fire("after_tool", call, result)
        finally:
            self._finish(call, result)
        if call.name == "Agent" and result.is_error and (refusal := in_words(result.text)):
            time.sleep(WRITE_DELAY)  # only the transcript has the service's explanation
            self.catch_up()
            self.end_if_refused()
            raise refused(self.session, refusal)

    def notes(self) -> list[str]:
        """Each of its sub-agents has a conversation of its own, and so gets every rule once."""
        told = self.session.journal.all(e.Told, self.session.id)
        rules = {(self._sub_agent, note.key): note.text for note in told if note.key.startswith("rule:")}
        unheard = [text for key, text in rules.items() if key not in self._has_rule]
        self._has_rule.update(rules)
        new, self._told = told[self._told :], len(told)
        others = [note for note in new if not note.key.startswith("rule:")]
        return [*unheard, *(note.text for note in others if note.key not in self._known)]

    def _begin(self, call: Call) -> None:
        self._started[call.id] = time.monotonic()
        self.session.record(e.ToolCalled(call.id, call.name, call.arguments, call.reasoning))

    def _finish(self, call: Call, result: Result) -> None:
        if any(pending.id == call.id for pending in self.session.state.pending):
            self.session.finish(call, result, self._started[call.id])

    def _record(self, replies: list[Json]) -> None:
        for reply in replies:
            cost = price_of(reply["model"], self.session.settings).cost(reply["usage"])
            stop, scripted = reply.get("stop_reason") or "", reply["id"].startswith("msg_scripted_")
            record_step(self.session, text_of(reply), stop, reply["usage"], str(cost), scripted)


def _messages_in(transcript: str, session: Session) -> set[str]:
    """The keys of the user's messages that reached Claude Code before the run stopped. Only its transcript can say."""
    heard = Path(transcript).read_text(errors="replace") if transcript else ""
    messages = {key: text for key, text in session.state.kept.items() if key.startswith("message:")}
    return {key for key, text in messages.items() if json.dumps(text, ensure_ascii=False)[1:-1] in heard}
