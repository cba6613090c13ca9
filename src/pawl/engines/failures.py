"""When an outside agent stops for a reason that is not the work: a refusal, a usage limit, or a missing login."""

import re

from pawl.core.errors import Ended
from pawl.models.limits import LONGEST_NOTICE, is_notice, sleep_through
from pawl.session.session import Session

LIMIT = re.compile(
    r"usage.limit|hit your \w* ?limit|rate_?limit_?error|(insufficient|exceeded).{1,20}quota|credit balance", re.I
)
LOGIN = re.compile(
    r"not (logged|signed) in|(please|need to|must) (run \S{0,20} ?/?)?(log|sign) ?in|authentication_error"
    r"|(invalid|incorrect|missing|no) (x-)?api.key|api.key.{0,20}(not (set|found|valid)|missing)|token (has )?expired"
    r"|401 unauthori[sz]ed",
    re.IGNORECASE,
)


def ends_in_limit_notice(answer: str) -> bool:
    """Some agents pass the service's notice on as their answer, and exit with 0."""
    return is_notice(answer.strip()) or is_notice(answer.strip().rpartition("\n")[2])


def needs_login(said: str) -> bool:
    """A longer text that speaks of logins is more likely to be about the project."""
    return len(said) <= LONGEST_NOTICE and bool(LOGIN.search(said))


def wait_for_reset(session: Session, engine: str, said: str) -> None:
    """Return once the limit has reset. Stop the run if `said` names no time, or one that is too far off."""
    if not sleep_through(session.account, said.strip()):
        raise unusable(engine, said)


def unusable(engine: str, said: str) -> Ended:
    """Not the feature's fault, so the run stops and the next one continues this session."""
    return Ended("model_error", f"{engine} cannot work now: {said.strip()[-600:]}", exit_code=4)
