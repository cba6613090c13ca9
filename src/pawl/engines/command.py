"""`engine: command`: any agent that reads a prompt and edits files. One run of it is a step, and its exit a claim."""

import re
from typing import NoReturn

from pawl.core.events import Told
from pawl.core.hooks import Reply, Request
from pawl.core.money import Price
from pawl.engines.handover import check_time, drop_pending, judge, launch, record_step, unusable
from pawl.session.session import Session

UNPRICED = Price.parse({"input": 0, "output": 0})  # its bill is out of Pawl's sight
CANNOT_RUN = (75, 126, 127)  # exit codes: try again later, not executable, not found
LIMIT = re.compile(
    r"usage.limit|hit your \w* ?limit|rate_?limit_?error|(insufficient|exceeded).{1,20}quota|credit balance", re.I
)


def run_command(session: Session) -> NoReturn:
    """The agent remembers nothing, so each run gets the whole task, and how the last one fared."""
    drop_pending(session)
    verdict = ""
    while True:
        session.fire("before_model", Request(UNPRICED, 0, 1))
        notes = dict.fromkeys(told.text for told in session.journal.all(Told, session.id))
        prompt = "\n\n".join(filter(None, [session.system(), session.state.prompts[-1], *notes, verdict]))
        done, answer = launch(session, session.settings["command"], prompt)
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
