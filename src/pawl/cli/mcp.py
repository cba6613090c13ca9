import os
from contextlib import closing

import click

from pawl.cli.output import warn
from pawl.core.errors import PawlError
from pawl.workspace.places import find_root


@click.command("mcp")
@click.option("--kit", metavar="NAME", help="Offer this kit's tools.")
@click.option("--port", type=click.IntRange(0, 65535), help="Serve HTTP on 127.0.0.1; needs PAWL_MCP_TOKEN.")
def command(kit: str | None, port: int | None) -> None:
    """Offer the kit's tools to an MCP client, on standard input and output."""
    import socket

    from pawl.core.extras import install_command
    from pawl.kit.mcp.servers import has_extra

    if not has_extra():
        raise PawlError("`pawl mcp` needs the `mcp` extra.", f"Run: {install_command('mcp')}")
    token = os.environ.get("PAWL_MCP_TOKEN", "")
    if port is not None and not token:
        raise PawlError("--port needs a token, which clients must send.", "Set PAWL_MCP_TOKEN to a long random text.")
    from pawl.commands.mcp import Served
    from pawl.commands.mcp_server import serve_http, serve_stdio

    with closing(Served(find_root(), kit)) as served:
        for warning in served.warnings:
            warn(warning)
        if port is None:
            return serve_stdio(served)
        with socket.create_server(("127.0.0.1", port)) as listener:
            warn(f"Serving at http://127.0.0.1:{listener.getsockname()[1]}/mcp")
            return serve_http(served, listener, token)
