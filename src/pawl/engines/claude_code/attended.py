"""The hooks' context while a person drives Claude Code. Each event is a new process, so its memory is a JSON record."""

import json
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pawl.core.errors import PawlError
from pawl.core.hooks import Deny, Flag, Hook, Note, Reply, Request, Stop
from pawl.core.money import Budget, usd
from pawl.core.settings import Settings
from pawl.core.tools import Call, Result
from pawl.engines.claude_code.marks import ListWatch
from pawl.engines.claude_code.transcript import Json, Transcript, price_of
from pawl.kit.hooks import fire, load_hook
from pawl.kit.modules import python_files
from pawl.workspace.git_command import ask_git
from pawl.workspace.places import git_dir, top_of

if TYPE_CHECKING:
    from pawl.workspace.masks import Masks

TRANSCRIPT_TIMEOUT = 1  # seconds for a reply to reach the transcript
HISTORY = 12  # calls that the record keeps
LONGEST = 2000  # characters of each text in them
MAX_TOKENS = 16_000  # Claude Code chooses its own; a hook that lowers this changes nothing
EXPERTISE = ".pawl/memory/read-only"  # spelt out, since `pawl.memory` is slow to import
HOW_TO_GO_ON = {"cost_cap": "To go on, raise that in agent.yaml, or start a new session with /clear."}


class Attended:
    """Both the adapter's `Host` and the hooks' `Context`. Steps count from the last prompt, money from the start."""

    attended = True
    test_cycles = 0
    minutes = 0.0

    def __init__(self, root: Path, settings: Settings, layers: list[Path], event: Json, record: Json) -> None:
        self.root, self.settings, self.session_id = root, settings, event["session_id"]
        self.flags: list[str] = record.setdefault("flags", [])
        self.call_times: list[float] = record.setdefault("call_times", [])
        self.for_model: list[str] = []
        self.for_user: list[str] = []
        self.question = ""  # for Claude Code to put to the user before the call runs
        self._event, self._record, self._files = event, record, python_files(layers, "hooks").values()
        self._transcript = Transcript(event["transcript_path"], record.setdefault("transcript", {}))
        self.list = ListWatch(root, settings["feature_list"], record)

    @property
    def task(self) -> str:
        return str(self._record.get("task", ""))

    @property
    def steps(self) -> int:
        return int(self._record.get("steps", 0))

    @property
    def budgets(self) -> list[Budget]:
        return [Budget("max_cost_usd", usd(self.settings.rails.max_cost_usd), usd(self._record.get("spent", 0)))]

    @property
    def history(self) -> list[tuple[Call, Result]]:
        return [(Call(*call), Result(*result)) for call, result in self._record.get("history", [])]

    @property
    def masks(self) -> "Masks":
        from pawl.workspace.masks import Masks

        return Masks(self.root, memo=self._record.setdefault("masks", {}))

    def protected(self, path: str, text: str | None = None) -> str | None:
        if os.path.realpath(self.root / path).startswith(os.path.realpath(self.root / EXPERTISE) + os.sep):
            return "it is the user's read-only expertise"
        return self.list.objection(path, text)

    def guidance(self, paths: Iterable[str]) -> list[Note]:
        return []  # Claude Code loads rules and skills itself

    def approve(self, call: Call, why: str) -> Deny | None:
        self.question = why
        return None

    def leftovers(self) -> list[str]:
        if not git_dir(self.root):
            return []
        top = top_of(self.root)
        if (listed := ask_git(top, "status", "-z", "--porcelain", "--no-renames", "--untracked-files=all")) is None:
            raise PawlError(f"`git status` fails in {top}.", "Run it there to see why.")
        return list(dict.fromkeys(os.path.relpath(top / entry[3:], self.root) for entry in listed.split("\0")[:-1]))

    def prompted(self, prompt: str) -> None:
        """A sub-agent's report arrives as a prompt too, but no person has looked."""
        if not prompt.startswith("<task-notification>"):
            self._record |= {"task": self.task or prompt, "steps": 0, "history": [], "stop": ""}

    def before_model(self) -> None:
        self._count(self._transcript.read_on())
        self.fire("before_model", Request(price_of(self._model, self.settings), 0, MAX_TOKENS))
        self.call_times[:] = [*(sent for sent in self.call_times if sent > time.time() - 60), time.time()]

    def after_model(self, reply: Reply) -> None:
        self._count(self._transcript.read_on(reply.calls[0].id if reply.calls else "", TRANSCRIPT_TIMEOUT))
        self._record["steps"] = self.steps + 1
        self.fire("after_model", reply)

    def before_tool(self, call: Call) -> Deny | None:
        self.list.remember()
        denied = self.fire("before_tool", call)
        return Deny(self._record["stop"]) if self._record.get("stop") else denied

    def after_tool(self, call: Call, result: Result) -> None:
        if forged := self.list.undo_unproven():
            self._carry_out("after_tool", forged)
        self.fire("after_tool", call, result)
        result.text = self.masks.mask(result.text)
        # A very long call is stored without its arguments, and so never counts as a repeat.
        kept = call if len(json.dumps(call)) < 4 * LONGEST else call._replace(arguments={"omitted": call.id})
        entry = [kept, [result.text[:LONGEST], result.is_error]]
        self._record["history"] = [*self._record.get("history", []), entry][-HISTORY:]

    def notes(self) -> list[str]:
        return [self.masks.mask(note) for note in self.for_model]

    def fire(self, event: str, *arguments: Any) -> Deny | None:
        denials = [self._carry_out(event, verdict) for _, verdict in fire(self._hooks(event), event, self, *arguments)]
        return next(filter(None, denials), None)

    def _hooks(self, event: str) -> Iterator[Hook]:
        """Only the files that mention the event are imported. A broken one must not take the limits with it."""
        for path in self._files:
            try:
                if event.encode() in path.read_bytes():
                    yield load_hook(path)
            except (PawlError, OSError) as error:
                self.for_user.append(f"The hook {path.stem} did not run. {error}")

    def _carry_out(self, event: str, verdict: Note | Flag | Deny | Stop) -> Deny | None:
        said = self._record.setdefault("said", [])
        match verdict:
            case Note() if verdict.key not in said:
                self.for_model.append(verdict.text)
                if verdict.key:
                    said.append(verdict.key)
            case Flag():
                self.for_model.append(verdict.text)
                self.for_user.append(verdict.text)
                if verdict.kind not in self.flags:
                    self.flags.append(verdict.kind)
            case Deny() if event in ("before_tool", "stop"):
                return verdict
            case Deny():
                self.for_model.append(verdict.reason)
            case Stop():
                self._record["stop"] = f"{verdict.message} {HOW_TO_GO_ON.get(verdict.why, 'Send a message to go on.')}"
        return None

    def _count(self, replies: list[Json]) -> None:
        prices = {model: price_of(model, self.settings) for model in {reply["model"] for reply in replies}}
        cost = sum(prices[reply["model"]].cost(reply["usage"]) for reply in replies)
        self._record["spent"] = str(self.budgets[0].spent + cost)

    @property
    def _model(self) -> str:
        return str(self._event.get("model") or self.settings["model"])
