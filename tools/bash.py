"""Run a shell command in the session's sandbox."""

from typing import Annotated

from pydantic import Field

from pawl import ToolContext, ToolError, as_command, tool


@tool("write")
def bash(ctx: ToolContext, command: str, timeout: Annotated[float, Field(gt=0)] = 120) -> str:
    """Run a command from the project's root. Background processes last until you finish.

    Args:
        timeout: Seconds.
    """
    down = ctx.offer_app(command)
    done = ctx.run(command, timeout)
    output = f"{done.output}\n[serve] {down}" if down else done.output
    if done.timed_out:
        raise ToolError(f"{output}\nKilled after {done.seconds:.0f} s. Raise `timeout`, or end it with `&`.")
    if done.code:
        raise ToolError(f"{output}\nExit code {done.code}.")
    return output


if __name__ == "__main__":
    as_command(bash)
