"""What the engines that are other programs share: their prompt, their environment, and how their turn is judged."""

import json
import os
import re
import shlex
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from pawl.core import events as e
from pawl.core.settings import Sandbox
from pawl.core.tools import Call
from pawl.kit.load import Kit
from pawl.models.conversation import Block
from pawl.models.dialects import Native, claim
from pawl.models.purpose import read_call
from pawl.proof.suite import is_test_file
from pawl.session.session import UNKNOWN, Session
from pawl.session.steering import has_news
from pawl.workspace.environment import MODEL_LOGIN
from pawl.workspace.services import ServiceShell
from pawl.workspace.shell import Completed, Shell

# The tools that no agent has one of its own for.
RUNNERS_TOOLS = (
    "complete_task",
    "give_up",
    "refuse",
    "dispute_tests",
    "propose_features",
    "add_dependency",
    "ask_user",
    "remember",
    "recall",
)
CALL = re.compile(r"PAWL_CALL +(\w+)\s+(?=\{)")
# These describe a Claude Code session that Pawl itself was started from.
OUTER_SESSION = re.compile(r"CLAUDE_(PID|EFFORT|ENV_FILE|PROJECT_DIR|PLUGIN_\w+|CODE_(SESSION_ID|ENTRYPOINT))")
MAX_ANSWER = 200_000  # bytes, from its end


class Handover(Native):
    """The agent brings its own tools. It reaches the runner's through the last words of its answer."""

    def __init__(self, kit: Kit, tools: list[Block], changes: Callable[[], list[str]], whole_answer: bool) -> None:
        super().__init__(kit, tools, claude=True)  # Pawl cannot see which model the agent uses
        self._changes, self._whole_answer = changes, whole_answer
        # Using a browser takes many calls, and a command remembers nothing from one to the next.
        self._offered = (*RUNNERS_TOOLS, "browser") if kit.settings.engine.remembers else RUNNERS_TOOLS

    def system(self, agent: str, goal: str, limits: str) -> str:
        tools = "\n".join(map(json.dumps, self.sent_tools()))
        return "\n\n".join(filter(None, [self.kit.prompt("engine", goal=goal, tools=tools), limits]))

    def sent_tools(self) -> list[Block]:
        return [tool for tool in super().sent_tools() if tool["name"] in self._offered]

    def calls(self, content: list[Block], text: str, step: int) -> list[Call]:
        """Without a call it is a claim, and the test files that have changed are its evidence.

        Each `remember` is run, and then the last of the other calls.
        """
        claimed, found_calls = claim(step, text if self._whole_answer else text[-4000:]), []
        for found in CALL.finditer(text):
            with suppress(ValueError):
                arguments = json.JSONDecoder(strict=False).raw_decode(text, found.end())[0]
                if found[1] in self._offered:
                    call = read_call(claimed.id, found[1], arguments, self.tools)
                    found_calls.append(call._replace(reasoning=call.reasoning or "It asked to."))
        calls = [call._replace(id=f"{call.id}-{n}") for n, call in enumerate(found_calls) if call.name == "remember"]
        calls += [call for call in found_calls or [claimed] if call.name != "remember"][-1:]
        tests = [path for path in self._changes() if is_test_file(path)]
        if tests and calls[-1].name == "complete_task":
            calls[-1].arguments.setdefault("evidence", tests)
        return calls


def open_shell(session: Session, sandbox: Sandbox) -> Shell:
    """The agent's own, which lasts for the session. Pawl's tools and hooks get none of what is opened for it."""
    return session.resources.enter_context(ServiceShell(session.assignment.root, session.settings, sandbox=sandbox))


def model_logins() -> dict[str, str]:
    """The variables that an agent gets although they look secret."""
    names = [name for name in os.environ if MODEL_LOGIN.fullmatch(name) or name.lower().endswith("_proxy")]
    return {name: os.environ[name] for name in names if not OUTER_SESSION.fullmatch(name)}


def launch(session: Session, shell: Shell, command: str, prompt: str, env: Mapping[str, str]) -> tuple[Completed, str]:
    """Run the agent for no longer than the run has left. Returns how it ended, and its standard output."""
    role = "review" if session.assignment.role == "reviewer" else session.assignment.role
    ours = {"PAWL_ENGINE": "1", "PAWL_FEATURE": session.assignment.feature, "PAWL_ROLE": role}
    ours |= {"PAWL_MODEL": session.settings["model"], "PAWL_EFFORT": session.settings["effort"] or ""}
    seconds, answer = (session.settings.rails.max_minutes - session.ctx.minutes) * 60, shell.tmp / "answer"
    script = f"exec >{shlex.quote(str(answer))}\n{command}"
    prompt += _image_paths(session, shell)
    done = shell.run(script, max(seconds, 1), env={**env, **ours}, stdin=prompt)
    shell.stop()  # nothing that it left running takes part in the proof
    if answer.is_symlink() or not answer.is_file():  # the agent can write there, and this is read outside
        return done, ""
    with answer.open("rb") as file:
        file.seek(max(answer.stat().st_size - MAX_ANSWER, 0))
        return done, file.read().decode(errors="replace")


def _image_paths(session: Session, shell: Shell) -> str:
    """Another program takes only text, so the images of the task and the last result become files to open."""
    lines = []
    results = [image for _, result in session.state.history[-1:] for image in result.images]
    for image in (*session.assignment.images, *results):
        file, path = tempfile.mkstemp(image.media_type.replace("image/", "."), "image-", shell.tmp)
        with open(file, "wb") as opened:
            opened.write(image.data)
        lines.append(f"\n{image} is at {path}")
    return "".join(lines)


def record_step(session: Session, text: str, stop: str, usage: dict[str, Any], cost: str, scripted: bool) -> None:
    """The calls that are under way, such as the one that started a sub-agent, stay pending."""
    running = [call._asdict() for call in session.state.pending]
    session.record(e.ModelCalled(cost, 0, session.assignment.feature))
    session.record(e.ModelReplied([], text, running, stop, usage, cost, scripted))


def judge(session: Session, answer: str) -> str:
    """Ends the session if the runner accepts the answer. Otherwise returns what the agent should hear."""
    drop_pending(session)
    if has_news(session):  # it may change the work, or clear what the agent gave up on
        return session.kit.prompt("message_waits")
    said = []
    for call in session.dialect.calls([], answer, session.state.steps):
        result = session.use(call)
        outcome = "failed" if result.is_error else "succeeded"
        said.append(session.kit.prompt("engine_again", tool=call.name, outcome=outcome, result=result.text))
    return "\n\n".join(said)


def drop_pending(session: Session) -> None:
    for call in list(session.state.pending):
        session.record(e.ToolFinished(call.id, UNKNOWN, True))


def check_time(session: Session, done: Completed) -> None:
    if done.timed_out:
        minutes = session.settings.rails.max_minutes
        raise session.ending("time_cap", f"The run has used its {minutes:g} minutes (safety_rails.max_minutes).")
