"""Loading Python hooks and firing events at them."""

import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from pawl.core.errors import Ended, PawlError
from pawl.core.hooks import EVENTS, Context, Deny, Flag, Hook, Stop, Verdict
from pawl.kit.modules import defined_in, describe, import_file, is_builtin

PATIENCE = 30  # seconds that a user's hook may take


def load_hook(path: Path) -> Hook:
    """A file that overrides a built-in hook and defines nothing switches that hook off."""
    module = import_file(path)
    handlers = {event: getattr(module, event) for event in EVENTS if hasattr(module, event)}
    own = defined_in(module)
    if own and not handlers:
        raise PawlError(f"{path} handles no event: it defines {', '.join(own)}.", f"Events are {', '.join(EVENTS)}.")
    return Hook(path.stem, handlers if is_builtin(path) else {event: _timed(run) for event, run in handlers.items()})


def fire(hooks: Iterable[Hook], event: str, ctx: Context, *arguments: Any) -> Iterator[tuple[str, Verdict]]:
    """Each hook's verdicts, with its name. Once a hook has denied, the later ones are not asked."""
    for hook in hooks:
        if handler := hook.handlers.get(event):
            try:
                verdicts = _verdicts(handler(ctx, *arguments))
            except (Exception, SystemExit) as error:
                kind = "stage" if event == "prove" else "hook"
                verdicts = [_broken(event, f"The {kind} {hook.name} is broken: {describe(error)}")]
            yield from ((hook.name, verdict) for verdict in verdicts)
            if event in ("before_tool", "stop") and any(isinstance(verdict, Deny) for verdict in verdicts):
                return


def _verdicts(answer: Any) -> list[Verdict]:
    if answer is None:
        return []
    several = isinstance(answer, Iterable) and not isinstance(answer, Verdict | str)
    verdicts: list[Any] = list(answer) if several else [answer]
    if not all(isinstance(verdict, Verdict) for verdict in verdicts):
        raise TypeError(f"it returned {answer!r}, not a Note, Flag, Deny, Stop or None")
    return verdicts


def _broken(event: str, problem: str) -> Verdict:
    """A broken guard denies or stops. A broken hook that only observes raises a flag, and the run goes on."""
    if event == "prove":
        raise Ended("fault", f"{problem}\nMend it, and run again.", exit_code=2)
    if event in ("before_tool", "stop"):
        return Deny(f"{problem}. That is a fault for the user to mend, not a refusal; the call did not run.")
    return Stop(problem) if event in ("session_start", "before_model") else Flag("broken_hook", problem)


def _timed(handler: Callable[..., Any]) -> Callable[..., list[Verdict]]:
    def with_time_limit(*arguments: Any) -> list[Verdict]:
        outcome: list[list[Verdict] | BaseException] = []

        def work() -> None:
            try:
                outcome.append(_verdicts(handler(*arguments)))
            except BaseException as error:
                outcome.append(error)

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        thread.join(PATIENCE)
        if not outcome:
            raise TimeoutError(f"it gave no answer in {PATIENCE} seconds")
        if isinstance(outcome[0], BaseException):
            raise outcome[0]
        return outcome[0]

    return with_time_limit
