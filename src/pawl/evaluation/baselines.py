"""What the user's agent is compared with: itself without one of its parts, or a bare agent."""

import shutil
from pathlib import Path

from pawl.commands.ask import answer
from pawl.core.errors import PawlError
from pawl.evaluation.scenarios import Json, Scenario
from pawl.evaluation.workspace import put
from pawl.kit.load import Kit
from pawl.kit.nearest import suggest
from pawl.kit.rules import NAMES
from pawl.kit.skills import Skills
from pawl.session.assignment import in_users_tree
from pawl.session.runtime import Runtime
from pawl.workspace.checkouts import Checkouts
from pawl.workspace.places import builtin_kit

SWITCHES = ("held_out", "review", "strength")  # stages that agent.yaml turns on and off
BARE_TOOLS = ("read_file", "list_files", "grep", "edit_file", "write_file", "bash", "give_up")
UNLISTED_SKILL = "---\nname: {}\ndescription: Not in use.\ndisable-model-invocation: true\n---\n"


def check_part(kit: Kit, name: str) -> None:
    """Refuse a name whose removal would change nothing, since both sides would then be the same agent."""
    skills = [skill.name for skill in kit.skills.all if not skill.manual]
    stages = [stage.name for stage in kit.stages if stage.names]
    known = [*SWITCHES, *skills, *stages, *_files(kit.root)]
    if name not in known:
        fix = f"{suggest(name, known)} There are: {', '.join(dict.fromkeys(known))}."
        raise PawlError(f"Your agent has no skill, rule, check or stage called {name}.", fix.strip())
    if (switch := "review" if name == "reviewer" else name) in SWITCHES and not kit.settings[switch]:
        raise PawlError(f"{name} is off already.", f"Turn it on with `--stages {switch}`, or in agent.yaml.")


def leave_out(kit: Kit, name: str) -> Json:
    """Take every part of that name out of a trial's workspace. Returns the settings that go with that."""
    if name in SWITCHES:
        return {name: False}
    if file := _files(kit.root).get(name):
        file.unlink()
    if any(stage.name == name for stage in kit.stages):
        put(kit.root, {f".pawl/stages/{name}.py": ""})
    while skill := next((each for each in Skills(kit.root, kit.kits).all if each.name == name), None):
        if not skill.path.is_relative_to(kit.root):  # a kit's, which the repository's own replaces
            put(kit.root, {f".claude/skills/{name}/SKILL.md": UNLISTED_SKILL.format(name)})
            break
        if skill.folder:
            shutil.rmtree(skill.folder)
        else:
            skill.path.unlink()
    return {}


def _files(root: Path) -> dict[str, Path]:
    """Rules and checks, each by its path and by its bare name."""
    found = [*(root / name for name in NAMES), *root.glob(".claude/rules/**/*.md"), *root.glob(".pawl/checks/*")]
    return {name: file for file in found if file.is_file() for name in (str(file.relative_to(root)), file.stem)}


def make_bare(workspace: Path) -> None:
    """Only the rules stay, since any agent reads those."""
    shutil.rmtree(workspace / ".pawl", ignore_errors=True)
    put(workspace, {".pawl/prompts/system.md": (builtin_kit() / "prompts/bare_system.md").read_text()})


def work_bare(runtime: Runtime, checkouts: Checkouts, scenario: Scenario) -> None:
    """One session, whose word is taken. What it leaves becomes the workspace's last commit."""
    repo, start = checkouts.user, checkouts.user.resolve("HEAD")
    evidence = (scenario.feature or {}).get("evidence", ())
    task = "\n".join([scenario.task, *(f"Must pass: {each}" for each in evidence)])
    finish = runtime.kit.tool("complete_task")._replace(description="Finish.")  # its own promises a proof
    tools = [*map(runtime.kit.tool, BARE_TOOLS), finish]
    with checkouts.lease(start) as checkout:
        assignment = in_users_tree(runtime, "ask", "ask", task, tools, checkout.root, checkout.settings.sandbox)
        answer(runtime, "ask", lambda: assignment, task)
        repo.git("reset", "--quiet", "--hard", repo.store(checkout.snapshot(), start, "The bare agent's work"))


def bare_script(script: list[Json]) -> list[Json]:
    """A bare agent's first claim ends its work, so only the script's last reply may be one."""
    work = [reply for reply in script[:-1] if any("complete_task" not in call for call in reply.get("calls", ()))]
    return [*work, *script[-1:]]
