"""`engine: command`: any agent that reads a prompt and edits files. One run of it is a step, and its exit a claim."""

from typing import NoReturn

from pawl.core.errors import ToolError
from pawl.core.events import Told
from pawl.core.hooks import Reply, Request
from pawl.core.money import Price
from pawl.engines.command_needs import masked_files, opened
from pawl.engines.failures import LIMIT, ends_in_limit_notice, needs_login, unusable, wait_for_reset
from pawl.engines.handover import CALL, check_time, drop_pending, judge, launch, model_logins, open_shell, record_step
from pawl.models.refusals import Refusal, in_words
from pawl.session.refusals import refused
from pawl.session.session import Session
from pawl.session.steering import hear_user
from pawl.session.subagents import read_result
from pawl.workspace.shell import Completed

UNPRICED = Price.parse({"input": 0, "output": 0})  # Pawl cannot see what it spends
CANNOT_RUN = (75, 126, 127)  # exit codes: try again later, not executable, not found
ENGINE = "The engine's command"
PI_REFUSAL = "An unknown error occurred"  # all that pi prints for a reply that stops with `refusal`


def run_command(session: Session) -> NoReturn:
    """The agent remembers nothing, so each run gets the whole task, and how the last one fared."""
    drop_pending(session)
    shell = open_shell(session, opened(session.settings.sandbox, session.settings["command"]))
    verdict = ""
    while True:
        session.fire("before_model", Request(UNPRICED, 0, 1))
        hear_user(session)
        notes = dict.fromkeys(told.text for told in session.journal.all(Told, session.id))
        prompt = "\n\n".join(filter(None, [session.system(), session.state.prompts[-1], *notes, verdict]))
        with masked_files(session):
            done, answer = launch(session, shell, session.settings["command"], prompt, model_logins())
        check_time(session, done)
        if limit := _check_ending(session, done, answer):
            wait_for_reset(session, ENGINE, limit)
            continue
        if done.code:
            session.journal.notice(f"The command exited with {done.code}. {_last_words(done, answer)}", session.id)
        record_step(session, answer, "end_turn", {}, "0", scripted=False)
        session.fire("after_model", Reply(answer, [], "end_turn", {}))
        verdict = judge(session, answer)


def _check_ending(session: Session, done: Completed, answer: str) -> str:
    """Returns what it said of a usage limit, if it met one. A refusal, or an agent that cannot work, raises `Ended`."""
    words = _last_words(done, answer)
    said = f"it exited with {done.code}. {words[-500:]}"
    assignment = session.assignment
    is_idle = bool(assignment.feature) and assignment.role != "review" and not assignment.changes()
    # Some agents exit with 0 whatever happened. One that calls a tool of the runner's has not failed.
    has_failed = bool(done.code or is_idle) and not CALL.search(answer) and not _is_result(session, answer)
    if has_failed and (refusal := in_words(words)):
        raise refused(session, refusal)
    if has_failed and words == PI_REFUSAL:
        raise refused(session, Refusal("", f'The command said only "{words}", which is how pi reports a refusal.'))
    if ends_in_limit_notice(answer) or (has_failed and LIMIT.search(words)):
        return said
    never_started = done.code and is_idle and not answer.strip()
    if done.code in CANNOT_RUN or never_started or (has_failed and (needs_login(answer) or needs_login(done.output))):
        raise unusable(ENGINE, said)
    return ""


def _is_result(session: Session, answer: str) -> bool:
    """A reviewer changes nothing, and its verdict may well speak of a rate limit or a login."""
    try:
        return bool(session.assignment.schema and read_result(session.assignment.schema, answer))
    except ToolError:
        return False


def _last_words(done: Completed, answer: str) -> str:
    return f"{answer[-1000:]}\n{done.output[-1000:]}".strip()
