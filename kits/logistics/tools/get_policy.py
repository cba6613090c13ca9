"""The company's rules."""

from difflib import get_close_matches

from pawl import ToolContext, ToolError, tool

from ._data import records


@tool("read_only")
def get_policy(ctx: ToolContext, topic: str) -> str:
    """The company's policy on a topic, such as returns, damage or delays."""
    policies, words = records(ctx, "policies"), topic.lower().replace("_", " ").split()
    found = [name for name in policies if any(get_close_matches(w, words, cutoff=0.8) for w in name.lower().split())]
    if not found:
        raise ToolError(f"There is no policy on {topic}. The topics are: {', '.join(policies)}.")
    return "\n".join(f"{name}: {policies[name]}" for name in found)
