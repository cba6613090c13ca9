"""Load a skill, or search for one."""

from pawl import ToolContext, as_command, tool


@tool("read_only")
def load_skill(ctx: ToolContext, name: str) -> str:
    """Read a skill. Keywords in place of a name search for one."""
    ctx.tell(ctx.skills.load(name))  # beside the result, not in it: results are data, and a skill is to be followed
    return f"Loaded {name}."


if __name__ == "__main__":
    as_command(load_skill)
