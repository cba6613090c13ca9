"""Speaking MCP to a client, on standard input and output or over HTTP on loopback."""

import hmac
import socket
from importlib.metadata import version
from typing import Any

import anyio
import uvicorn
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError
from starlette.responses import PlainTextResponse

from pawl.commands.mcp import Served
from pawl.core.errors import PawlError, ToolError
from pawl.core.tools import Tool
from pawl.kit.tools import definition


def serve_stdio(served: Served) -> None:
    async def serve() -> None:
        server = _server(served)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)


def serve_http(served: Served, listener: socket.socket, token: str) -> None:
    """Any user of the machine can reach loopback, and the tools run commands: hence the token."""
    app = _server(served).streamable_http_app()

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        given = dict(scope.get("headers", ())).get(b"authorization", b"")
        allowed = scope["type"] == "lifespan" or hmac.compare_digest(given, f"Bearer {token}".encode())
        refusal = PlainTextResponse("Send the header `Authorization: Bearer` with PAWL_MCP_TOKEN's value.", 401)
        await (app if allowed else refusal)(scope, receive, send)

    uvicorn.Server(uvicorn.Config(guarded, log_level="warning", timeout_graceful_shutdown=1)).run([listener])


def _server(served: Served) -> Server[Any]:
    async def list_tools(ctx: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool) for tool in served.tools])

    async def call_tool(ctx: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        arguments = dict(params.arguments or {})
        result = await anyio.to_thread.run_sync(served.call, params.name, arguments, abandon_on_cancel=True)
        text = result.text.encode(errors="replace").decode()
        images = [types.ImageContent(data=image.base64, mime_type=image.media_type) for image in result.images]
        return types.CallToolResult(content=[types.TextContent(text=text), *images], is_error=result.is_error)

    async def list_resources(ctx: Any, params: Any) -> types.ListResourcesResult:
        return types.ListResourcesResult(
            resources=[
                types.Resource(uri=uri, name=each.name, description=each.description, mime_type=each.mime_type)
                for uri, each in served.resources.items()
            ]
        )

    async def read_resource(ctx: Any, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        if not (resource := served.resources.get(params.uri)):
            raise MCPError(types.INVALID_PARAMS, f"There is no resource {params.uri}. List them to see what there is.")
        try:
            contents = types.TextResourceContents(uri=params.uri, mime_type=resource.mime_type, text=resource.read())
        except (PawlError, ToolError) as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None
        return types.ReadResourceResult(contents=[contents])

    return Server(
        "pawl",
        version=version("pawl-kit"),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_read_resource=read_resource,
    )


def _described(tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(read_only_hint=tool.privilege == "read_only")
    return types.Tool(**definition(tool), annotations=hints)
