"""The one way to install a package, since the sandbox has no network."""

from pawl import ToolContext, as_command, tool


@tool("network")
def add_dependency(ctx: ToolContext, name: str) -> str:
    """Install a package with the project's package manager, and record it in the manifest.

    Args:
        name: Such as `zod`; with several managers, `npm:zod`.
    """
    ctx.install(name)
    return f"Installed {name}."


if __name__ == "__main__":
    as_command(add_dependency)
