"""`engine: command`: any agent that reads a prompt and edits files. One run of it is a step, and its exit a claim."""

import os
import re
from typing import NoReturn

from pawl.core.events import Told
from pawl.core.hooks import Reply, Request
from pawl.core.money import Price
from pawl.core.settings import Sandbox
from pawl.engines.handover import check_time, drop_pending, judge, launch, open_shell, record_step, unusable
from pawl.session.session import Session
from pawl.workspace.sandbox.hosts import entries_for

UNPRICED = Price.parse({"input": 0, "output": 0})  # its bill is out of Pawl's sight
CANNOT_RUN = (75, 126, 127)  # exit codes: try again later, not executable, not found
LIMIT = re.compile(
    r"usage.limit|hit your \w* ?limit|rate_?limit_?error|(insufficient|exceeded).{1,20}quota|credit balance", re.I
)
SERVICES = ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "OPENAI_API_BASE")


def obstacle(sandbox: Sandbox) -> str:
    """Why it runs outside the sandbox. Only the user knows what a command needs, so they have to say."""
    return "" if sandbox.hosts else "sandbox.hosts does not name its service"


def run_command(session: Session) -> NoReturn:
    """The agent remembers nothing, so each run gets the whole task, and how the last one fared."""
    drop_pending(session)
    shell = open_shell(session, _sandbox(session.settings.sandbox))
    verdict = ""
    while True:
        session.fire("before_model", Request(UNPRICED, 0, 1))
        notes = dict.fromkeys(told.text for told in session.journal.all(Told, session.id))
        prompt = "\n\n".join(filter(None, [session.system(), session.state.prompts[-1], *notes, verdict]))
        done, answer = launch(session, shell, session.settings["command"], prompt)
        check_time(session, done)
        last_words = f"{answer[-600:]}\n{done.output[-600:]}".strip()
        idle = (
            session.assignment.feature and not session.assignment.changes()
        )  # some agents exit with 0 whatever happened
        if done.code in CANNOT_RUN or ((done.code or idle) and LIMIT.search(last_words)):
            raise unusable("The engine's command", f"it exited with {done.code}. {last_words[-500:]}")
        if done.code:
            session.journal.notice(f"The command exited with {done.code}. {last_words}", session.id)
        record_step(session, answer, "end_turn", {}, "0", scripted=False)
        session.fire("after_model", Reply(answer, [], "end_turn", {}))
        verdict = judge(session, answer)


def _sandbox(sandbox: Sandbox) -> Sandbox:
    if obstacle(sandbox):
        return sandbox._replace(mode="off")
    return sandbox._replace(hosts=(*sandbox.hosts, *entries_for(os.environ.get(name, "") for name in SERVICES)))
