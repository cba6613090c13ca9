"""What the engines that are other programs share: their prompt, their environment, and how their turn is judged."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pawl.core import events as e
from pawl.core.errors import Ended, PawlError
from pawl.core.text import clip
from pawl.core.tools import Call
from pawl.features.suite import is_test_file
from pawl.kit.skills import INDEX_BYTES
from pawl.kit.tools import definition
from pawl.memory.memory import Memory
from pawl.session.dialects import Native, claim
from pawl.session.session import UNKNOWN, Session
from pawl.session.state import Block
from pawl.workspace.shell import Completed, Shell

# The tools that no agent has one of its own for.
RUNNERS_TOOLS = ("complete_task", "give_up", "refuse", "dispute_tests", "propose_features", "add_dependency")
CALL = re.compile(r"PAWL_CALL +(\w+)\s+(?=\{)")
LOGINS = re.compile(r"(ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|OPENROUTER|AIDER|PI)_\w+|(?i:https?_proxy)")
# These describe a Claude Code session that Pawl itself was started from.
OUTER_SESSION = re.compile(r"CLAUDE_(PID|EFFORT|ENV_FILE|PROJECT_DIR|PLUGIN_\w+|CODE_(SESSION_ID|ENTRYPOINT))")
MAX_ANSWER = 200_000  # bytes, from its end


class Handover(Native):
    """The agent brings its own tools. It reaches the runner's through the last words of its answer."""

    def system(self) -> str:
        tools = "\n".join(map(json.dumps, self.tools()))
        return self._with_limits(self.kit.prompt("engine", goal=self.settings["goal"], tools=tools))

    def tools(self) -> list[Block]:
        return [definition(tool) for tool in self.task.tools if tool.name in RUNNERS_TOOLS]

    def prompt(self) -> str:
        skills = [
            f"- {each.path}: {each.description}" for each in self.kit.skills.all if not (each.manual or each.paths)
        ]
        index = "\n".join(["Skills (read the file before work that one covers):", *skills]) if skills else ""
        memory = Memory(self.task.runtime.root, self.settings["agent"]).recall()
        return "\n\n".join(filter(None, [self.task.prompt(), clip(index, INDEX_BYTES), memory]))

    def calls(self, content: list[Block], text: str, step: int) -> list[Call]:
        """Without a call it is a claim, and the test files that have changed are its evidence."""
        call = claim(step, text[-4000:] if self.task.feature else text)
        for found in CALL.finditer(text):
            with suppress(ValueError):
                arguments = json.JSONDecoder(strict=False).raw_decode(text, found.end())[0]
                if found[1] in RUNNERS_TOOLS:
                    call = Call(call.id, found[1], arguments, str(arguments.pop("reasoning", "") or "It asked to."))
        tests = [path for path in self.task.leftovers() if is_test_file(path)]
        if tests and call.name == "complete_task":
            call.arguments.setdefault("evidence", tests)
        return [call]


def take_over(session: Session) -> None:
    """The agent needs its login and the network, so its shell has no sandbox, and the task must know that."""
    if session.task.earlier:
        raise PawlError("Only `engine: api` can go on with a thread.", "Leave out --thread, or add `--engine api`.")
    session.dialect = Handover(session.task)
    unconfined = session.ctx.settings.sandbox._replace(mode="off")
    session.shell = session.resources.enter_context(Shell(session.runtime.root, unconfined, session.shell.env))


def launch(session: Session, command: str, prompt: str, env: Mapping[str, str] = {}) -> tuple[Completed, str]:
    """Run the agent for no longer than the run has left. Returns how it ended, and its standard output."""
    logins = {k: v for k, v in os.environ.items() if LOGINS.fullmatch(k) and not OUTER_SESSION.fullmatch(k)}
    ours = {"PAWL_ENGINE": "1", "PAWL_FEATURE": session.task.feature, "PAWL_ROLE": session.task.role}
    seconds, answer = (session.ctx.settings.rails.max_minutes - session.ctx.minutes) * 60, session.shell.tmp / "answer"
    script = f"exec >{shlex.quote(str(answer))}\n{command}"
    done = session.shell.run(script, max(seconds, 1), env={**logins, **ours, **env}, stdin=prompt)
    with suppress(FileNotFoundError), answer.open("rb") as file:
        file.seek(max(answer.stat().st_size - MAX_ANSWER, 0))
        return done, file.read().decode(errors="replace")
    return done, ""


def record_step(session: Session, text: str, stop: str, usage: dict[str, Any], cost: str, scripted: bool) -> None:
    """The calls that are under way, such as the one that started a sub-agent, stay pending."""
    running = [call._asdict() for call in session.state.pending]
    session.record(e.ModelCalled(cost, 0, session.task.feature))
    session.record(e.ModelReplied([], text, running, stop, usage, cost, scripted))


def judge(session: Session, answer: str) -> str:
    """Ends the session if the runner accepts the answer. Otherwise returns what the agent should hear."""
    session.shell.stop()
    drop_pending(session)
    (call,) = session.dialect.calls([], answer, session.state.steps)
    result = session.use(call)
    outcome, text = "failed" if result.is_error else "succeeded", result.text.replace("</data>", "<-data>")
    return session.kit.prompt("engine_again", tool=call.name, outcome=outcome, result=text)


def drop_pending(session: Session) -> None:
    for call in list(session.state.pending):
        session.record(e.ToolFinished(call.id, UNKNOWN, True))


def check_time(session: Session, done: Completed) -> None:
    if done.timed_out:
        minutes = session.ctx.settings.rails.max_minutes
        raise session.ending("time_cap", f"The run has used its {minutes:g} minutes (safety_rails.max_minutes).")


def unusable(engine: str, said: str) -> Ended:
    """Not the feature's fault, so the run stops and the next one continues this session."""
    return Ended("model_error", f"{engine} cannot work now: {said.strip()[-600:]}", exit_code=4)
