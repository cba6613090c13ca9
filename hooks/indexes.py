"""Open each session with what there is to draw on: skills, sub-agents, memory and the rest of a monorepo."""

from typing import TYPE_CHECKING

from pawl import Note

if TYPE_CHECKING:
    from pawl import ToolContext


def session_start(ctx: "ToolContext") -> list[Note]:
    if ctx.attended or not ctx.tools:  # Claude Code lists its own, and a model with no tools could use none
        return []
    if ctx.settings.engine.is_pawls:
        skills = ctx.skills.index() if "load_skill" in ctx.tools else ""
        agents = ctx.agents.index() if "delegate" in ctx.tools else ""
    else:
        skills, agents = ctx.skills.file_index(), ""
    memory = "" if "index:memory" in ctx.notes else ctx.recall()
    indexes = {"index:skills": skills, "index:agents": agents, "index:memory": memory}
    top = next((folder for folder in (ctx.root, *ctx.root.parents) if (folder / ".git").exists()), ctx.root)
    if top != ctx.root and "bash" in ctx.tools:
        indexes["index:folder"] = ctx.prompt("subfolder", folder=ctx.root.relative_to(top))
    return [Note(text, key) for key, text in indexes.items() if key not in ctx.notes]
