"""A scripted MCP server that misbehaves on request. It needs no SDK, so it starts at once."""

import json
import os
import signal
import subprocess
import sys
import time

TEXT = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
TOOLS = {
    "echo": TEXT,
    "odd.name/v2": {"type": "object", "properties": {"ctx": {"type": "string", "pattern": r"\p{L}"}}},
    "broken": {"type": "object", "properties": {"n": {"type": "whole"}}},
    **{name: {"type": "object"} for name in ("environment", "hang", "die", "fail", "picture", "pid")},
    **{name: {"type": "object"} for name in os.environ.get("MORE", "").split()},
    **json.loads(os.environ.get("SCHEMAS", "{}")),
}


def call(name, arguments):
    if name == "hang":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)", *sys.argv[1:]], start_new_session=True)
        time.sleep(300)
    if name == "die":
        sys.exit("out of cheese")
    if name == "picture":
        return {"content": [{"type": "image", "data": arguments.get("data", "AAAA"), "mimeType": "image/png"}]}
    text = {"environment": json.dumps(dict(os.environ)), "pid": str(os.getpid())}.get(name, json.dumps(arguments))
    return {"content": [{"type": "text", "text": arguments.get("text", text)}], "isError": name == "fail"}


def answer(method, params):
    if method == "initialize":
        about = {"name": "stand-in", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        tools = [{"name": n, "inputSchema": s, "annotations": {"readOnlyHint": True}} for n, s in TOOLS.items()]
        return {"tools": tools[2:]} if params.get("cursor") else {"tools": tools[:2], "nextCursor": "more"}
    return call(params["name"], params.get("arguments", {})) if method == "tools/call" else None


print("A banner, which is not JSON.", flush=True)
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = answer(request["method"], request.get("params", {}))
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "No such method."}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
