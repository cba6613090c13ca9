"""`engine: claude-code`: each session is one conversation of headless `claude`, resumed after a rejected claim."""

import json
import os
import re
import shlex
import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NoReturn

from pawl.core.errors import PawlError
from pawl.core.events import SessionStarted
from pawl.engines.claude_code.adapter import EVENTS
from pawl.engines.claude_code.listener import Listener
from pawl.engines.claude_code.needs import Needs
from pawl.engines.claude_code.transcript import Json
from pawl.engines.claude_code.unattended import Unattended
from pawl.engines.failures import ends_in_limit_notice, unusable, wait_for_reset
from pawl.engines.handover import check_time, drop_pending, judge, launch, open_shell
from pawl.kit.claude_names import TOOLS
from pawl.session.session import Session
from pawl.workspace.places import top_of
from pawl.workspace.shell import Shell

# Left to itself, Claude Code sends a refused request again, and then to another model.
NO_RESENDING = {"CLAUDE_CODE_DISABLE_REFUSAL_RETRY": "1", "CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK": "1"}


def find_claude() -> str:
    if not (found := shutil.which(name := os.environ.get("PAWL_CLAUDE") or "claude")):
        fix = "Install Claude Code and log in, or give its path in PAWL_CLAUDE."
        raise PawlError(f"`engine: claude-code` needs {name}, which was not found.", fix)
    return os.path.abspath(found)


def run_claude(session: Session) -> NoReturn:
    started = session.journal.last(SessionStarted, session.id)
    assert started
    id = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{session.assignment.root}/{session.ctx.session_id}/{started.time}"))
    drop_pending(session)
    needs = Needs(session.assignment.root, session.settings.sandbox)
    session.resources.callback(needs.close)
    host = Unattended(session, needs.transcript(id))
    if host.transcript.path and not session.state.steps:  # stopped so early that it may not hold the task
        os.unlink(host.transcript.path)
        host = Unattended(session, "")
    prompt = session.kit.prompt("engine_resumed") if host.transcript.path else started.prompt
    with Listener(host.answer) as listener:
        shell = open_shell(session, needs.open(find_claude(), listener.port))
        (settings := shell.tmp / "settings.json").write_text(json.dumps(listener.settings(EVENTS) | _no_rules(session)))
        (system := shell.tmp / "system.md").write_text("\n\n".join([session.system(), *host.root_rules.values()]))
        options = [*_options(session), "--append-system-prompt-file", str(system), "--settings", str(settings)]
        while True:
            command = shlex.join([find_claude(), *options, "--resume" if needs.transcript(id) else "--session-id", id])
            answer = _turn(session, shell, needs, host, listener, command, "\n\n".join([prompt, *host.notes()]))
            prompt = session.kit.prompt("engine_resumed") if answer is None else judge(session, answer)


def _no_rules(session: Session) -> Json:
    """Pawl gives it the repository's rules, so it must not load them too. The user's own CLAUDE.md still loads."""
    top = re.sub(r"[^\w/ .-]", "?", str(top_of(session.assignment.root).resolve()))  # no character may act as a glob
    return {"claudeMdExcludes": [f"{top}/**"]}


def _options(session: Session) -> list[str]:
    """Claude Code's counterparts of the task's tools need no approval, and it gets no others but sub-agents."""
    tools = ",".join(["Agent", *(TOOLS[name][0] for name in session.tools if name in TOOLS)])
    return [
        *("--print", "--output-format", "json", "--model", session.settings["model"]),
        *(("--effort", session.settings["effort"]) if session.settings["effort"] else ()),
        *("--strict-mcp-config", "--permission-mode", "default", "--tools", tools, "--allowedTools", tools),
    ]


def _turn(
    session: Session, shell: Shell, needs: Needs, host: Unattended, listener: Listener, command: str, prompt: str
) -> str | None:
    """Serve its hooks until it exits. When one ends the session, it is killed while it waits for the answer.

    Returns its answer, or None after sleeping through a usage limit.
    """
    env = {name: f"127.0.0.1,{os.environ.get(name, '')}".rstrip(",") for name in ("no_proxy", "NO_PROXY")}
    if shell.sandboxed:
        env["CLAUDE_CODE_TMPDIR"] = str(shell.tmp)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(launch, session, shell, command, prompt, needs.environment(shell) | env | NO_RESENDING)
        try:
            while not running.done():
                listener.handle_request()
                needs.sync_login()
        finally:
            while not running.done():  # repeated, since the command may not have started yet
                shell.stop()
                with suppress(TimeoutError):
                    running.exception(0.1)
            host.catch_up()
    done, output = running.result()
    host.end_if_refused()
    check_time(session, done)
    result = _result(output)
    answer = str(result.get("result", ""))
    if result.get("is_error", True):
        said = str(result.get("result") or result.get("errors") or done.output or output)
        hints = [line for line in done.output.splitlines() if line.startswith("[sandbox] ") and line not in said]
        wait_for_reset(session, "Claude Code", " ".join([said, *hints]))
        return None
    if ends_in_limit_notice(answer):
        wait_for_reset(session, "Claude Code", answer)
        return None
    if not host.heard:
        raise unusable("Claude Code", "it ran none of Pawl's hooks. Check that no managed setting forbids them.")
    return answer


def _result(output: str) -> Json:
    with suppress(ValueError, IndexError):
        printed = json.loads(output.strip().splitlines()[-1])
        return dict(printed[-1] if isinstance(printed, list) else printed)  # a list, under the `verbose` setting
    return {}
