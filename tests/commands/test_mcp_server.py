"""`pawl mcp`, through the official SDK's client and through real Claude Code with a scripted model."""

import base64
import json
import os
import re
import subprocess
import sys
import uuid
from contextlib import closing

import anyio
import pytest
from host import STUBS, alive, wait_until
from pictures import png
from real_agents import chat, tool, use_real_claude
from repos import make_repo, pawl, put

from pawl.commands.mcp import Served
from pawl.testing import call, say

FILES = {
    "a.png": png(),
    "agent.yaml": "sandbox: {mode: 'off'}\ntools: [read_file, write_file, {name: bash, privilege: write_gated}]\n",
    "feature_list.json": json.dumps([{"id": "greet", "description": "Say héllo.", "status": "pending"}]),
    ".claude/skills/deploy/SKILL.md": "---\nname: deploy\ndescription: How to deploy.\n---\nNever on Fridays.\n",
    ".pawl/memory/notes.md": "# Notes\n",
    ".env": "DB_PASSWORD=correct-horse-battery\n",
    "api/CLAUDE.md": "Sign every file.\n",
    "a.py": "def greet():\n    return 1\n\n\ngreet()\n",
}
WITH_TY = {"agent.yaml": "sandbox: {mode: 'off'}\nlanguage_servers:\n  python: {command: ty server, extensions: [.py]}"}


def use(served, name, /, **arguments):
    return served.call(name, {"reasoning": "To see.", **arguments})


def test_calls_pass_through_the_hooks_and_privileges(tmp_path):
    with closing(Served(make_repo(tmp_path, FILES))) as served:
        assert "reasoning: required" in served.call("read_file", {"path": "a.py"}).text
        assert "[masked DB_PASSWORD]" in use(served, "read_file", path=".env").text
        assert "is protected" in use(served, "write_file", path="feature_list.json", content="[]").text
        assert "queued for approval" in use(served, "bash", command="touch ran").text
        assert "There is no tool complete_task" in use(served, "complete_task", summary="Done.").text
        first, second = (use(served, "write_file", path="api/b.py", content="b") for _ in range(2))
        assert first.is_error and "Sign every file." in first.text and not second.is_error
        assert all("Never on Fridays." in use(served, "load_skill", name="deploy").text for _ in range(8))
    assert not (tmp_path / "ran").exists()


def test_a_person_can_write_by_hand_where_there_are_rules(tmp_path):
    done = pawl(make_repo(tmp_path, FILES), "tool", "write_file", "--reasoning=r", "--path=api/b.py", "--content=b")
    assert done.returncode == 0 and (tmp_path / "api/b.py").read_text() == "b"


def test_each_resource_is_current_and_mirrored_by_a_tool(tmp_path):
    with closing(Served(make_repo(tmp_path, {**FILES, "agent.yaml": ""}))) as served:
        use(served, "remember", topic="Greeting", notes="It is in a.py.")
        put(tmp_path, {"feature_list.json": FILES["feature_list.json"].replace("pending", "blocked")})
        read = {uri.removeprefix("pawl://"): resource.read() for uri, resource in served.resources.items()}
        assert json.loads(read["features"])["features"][0]["status"] == "blocked"
        assert "It is in a.py." in read["memory"] and "- deploy: How to deploy." in read["skills"]
        for name, mirror in {"features": "list_features", "skills": "list_skills", "memory": "read_memory"}.items():
            assert use(served, mirror).text == read[name].strip()
        assert read["skills/deploy"] in use(served, "load_skill", name="deploy").text


async def try_out(client):
    from mcp.shared.exceptions import MCPError

    async with client:
        tools = {each.name: each for each in (await client.list_tools()).tools}
        assert tools["read_file"].annotations.read_only_hint and not tools["bash"].annotations.read_only_hint
        assert not [name for name in tools if name.startswith("mcp__") or name == "complete_task"]
        found = await client.call_tool("find_references", {"reasoning": "To see.", "symbol": "greet"})
        assert found.content[0].text == "a.py:1: def greet():\n  a.py:5: greet()"
        failed = await client.call_tool("read_file", {"reasoning": "To see.", "path": "b.py"})
        assert failed.is_error and "does not exist" in failed.content[0].text
        seen = await client.call_tool("read_file", {"reasoning": "To see.", "path": "a.png"})
        assert base64.b64decode(seen.content[1].data) == png()
        assert "pawl://skills/deploy" in [each.uri for each in (await client.list_resources()).resources]
        assert "Say héllo." in (await client.read_resource("pawl://features")).contents[0].text
        with pytest.raises(MCPError, match="There is no resource"):
            await client.read_resource("pawl://nothing")


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdks_client_uses_it_on_stdio(tmp_path, mode):
    from mcp import Client, StdioServerParameters, stdio_client

    root = make_repo(tmp_path, {**FILES, **WITH_TY})
    server = StdioServerParameters(command="pawl", args=["mcp"], cwd=root / "api", env=dict(os.environ))
    anyio.run(try_out, Client(stdio_client(server, errlog=sys.stderr), mode=mode))


@pytest.mark.slow
def test_over_http_it_answers_only_with_the_token(tmp_path):
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    async def with_token(url):
        async with httpx2.AsyncClient(headers={"Authorization": "Bearer sesame"}, timeout=60) as http:
            await try_out(Client(streamable_http_client(url, http_client=http)))

    root = make_repo(tmp_path, {**FILES, **WITH_TY})
    assert "Set PAWL_MCP_TOKEN" in pawl(root, "mcp", "--port", "0").stderr
    env = {**os.environ, "PAWL_MCP_TOKEN": "sesame"}
    with subprocess.Popen(["pawl", "mcp", "--port", "0"], cwd=root, env=env, stderr=subprocess.PIPE) as server:
        try:
            url = re.search(r"http://127.0.0.1:\d+/mcp", server.stderr.readline().decode())[0]
            anyio.run(with_token, url)
            assert httpx2.post(url, json={}, headers={"Authorization": "Bearer wrong"}).status_code == 401
        finally:
            server.terminate()


@pytest.mark.slow
def test_it_ends_with_its_input_even_during_a_call(tmp_path):
    root, marker = make_repo(tmp_path, {"a": ""}), f"marker-{uuid.uuid4()}"
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    arguments = {"reasoning": "To wait.", "command": f"python -c 'import time; time.sleep(300)' {marker}"}
    sent = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "bash", "arguments": arguments}},
    ]
    with subprocess.Popen(["pawl", "mcp"], cwd=root, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as server:
        try:
            server.stdin.write("".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in sent).encode())
            server.stdin.flush()
            wait_until(lambda: alive(marker))
            server.stdin.close()
            assert server.wait(60) == 0 and not alive(marker)
        finally:
            server.kill()


@pytest.mark.slow
def test_a_session_takes_no_tools_from_pawl_itself_however_it_is_started(tmp_path):
    wrapped = {".mcp.json": '{"mcpServers": {"kit": {"command": "./serve"}}}', "serve": "#!/bin/sh\nexec pawl mcp\n"}
    checked = pawl(make_repo(tmp_path, {**wrapped, "agent.yaml": "mcp_servers: {kit: true}"}), "tool")
    assert "read_file" in checked.stdout and "mcp__" not in checked.stdout


@pytest.mark.slow
def test_real_claude_code_calls_its_tools_and_reads_its_resources(make_host, tmp_path):
    use_real_claude(tmp_path)
    marker = f"marker-{uuid.uuid4()}"
    host = make_host(
        files={".mcp.json": '{"mcpServers": {"pawl": {"command": "pawl", "args": ["mcp"]}}}'},
        language_servers={"python": {"command": "ty server", "extensions": [".py"]}},
    )
    waiter = f"python -c 'import time; time.sleep(300)' {marker} & echo begun"
    model = host.script(
        [
            call("mcp__pawl__find_references", symbol="negate"),
            call("mcp__pawl__write_file", path="sums.py", content=STUBS + "oops()\n"),
            call("mcp__pawl__write_file", path="feature_list.json", content="[]"),
            call("mcp__pawl__bash", command=waiter),
            tool("ReadMcpResourceTool", server="pawl", uri="pawl://features"),
            say("Done."),
        ]
    )
    chat(host.root, "go", "--mcp-config=.mcp.json", "--strict-mcp-config", "--allowedTools=mcp__pawl")
    assert "tests/test_negate.py:7" in model.told(0) and "New errors:\nsums.py:7:" in model.told(1)
    assert model.result(2)["is_error"] and "is protected" in model.told(2)
    assert "begun" in model.told(3) and "Write add." in model.told(4)
    wait_until(lambda: not alive(marker))
