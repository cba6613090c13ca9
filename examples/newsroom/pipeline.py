"""A researcher, a writer and a program that checks the numbers. Usage: python pipeline.py TOPIC"""

import re
import sys
from pathlib import Path
from typing import Any

from pawl import Job, PawlError, ToolContext, ToolError, ask

DRAFTS = 3


def numbers(text: str) -> set[str]:
    return {number.replace(",", "") for number in re.findall(r"\d+(?:[.,]\d+)*", text)}


def have(ctx: ToolContext, job: Job) -> tuple[str, Any]:
    """The job's id and its result, which has passed the agent's schema."""
    (outcome,) = ctx.delegate(job)
    if outcome.stop != "done":
        raise ToolError(f"The {job.agent} failed: {outcome.result}")
    return outcome.id, outcome.result


def newsroom(ctx: ToolContext, topic: str) -> str:
    _, state = have(ctx, Job("researcher", topic))
    if not (facts := "\n".join(state["facts"])):
        raise ToolError(f"There are no facts on {topic}, so nothing was written.")
    job = Job("writer", f"Topic: {topic}\n{facts}")
    for _ in range(DRAFTS):
        draft, article = have(ctx, job)
        state |= article
        if not (missing := sorted(numbers(facts) - numbers(state["text"]))):
            return str(state["text"])
        job = Job("writer", f"These numbers are missing: {', '.join(missing)}.", continues=draft)
    raise ToolError(f"After {DRAFTS} drafts the text still lacks {', '.join(missing)}.")


if __name__ == "__main__":
    topic = " ".join(sys.argv[1:])
    try:
        answer = ask(topic, kit=str(Path(__file__).resolve().parent), script=lambda ctx: newsroom(ctx, topic))
    except PawlError as error:
        sys.exit(str(error))
    print(answer.answer)
    sys.exit(answer.exit_code)
