"""The way to change a project's packages, since commands cannot reach a registry."""

from pawl import ToolContext, ToolError, as_command, tool


@tool("network")
def add_dependency(
    ctx: ToolContext, name: str = "", names: list[str] | None = None, dev: bool = False, remove: bool = False
) -> str:
    """Add, upgrade or remove packages: updates the manifest and lock file, and installs.

    Args:
        name: Such as `zod@4` or `flask==3.1.0`; with several managers, `npm:zod`.
        names: Several at once.
    """
    if not (wanted := [*filter(None, [name]), *(names or ())]):
        raise ToolError("Name a package in `name`, or several in `names`.")
    ctx.install(*wanted, dev=dev, remove=remove)
    return f"{'Removed' if remove else 'Installed'} {', '.join(wanted)}."


if __name__ == "__main__":
    as_command(add_dependency)
