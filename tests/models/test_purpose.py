"""Claude is asked for one line on what a call is for, and never to think aloud."""

import json
import re
from pathlib import Path

import pytest
from host import bash, solve

from pawl.kit.load import Kit
from pawl.kit.tools import definition
from pawl.models.dialects import Native, Text
from pawl.models.purpose import is_claude
from pawl.testing import Turn, call, say

ROOT = Path(__file__).parents[2]
KITS = sorted(path.name for path in (ROOT / "kits").iterdir() if (path / "agent.yaml").exists())
THINKING_ALOUD = re.compile(
    r"reasoning|\bthought|\bthink|\breflect|step.by.step|aloud|rationale|monologue|(working|private) notes"
    r"|(the|your|and) scratchpad|which assumption|\"trace\"",
    re.IGNORECASE,
)
LOAN = '''
from pawl import tool


@tool("read_only")
def loan(purpose: str) -> str:
    """Ask for a loan."""
    return f"Lent for {purpose}."
'''


@pytest.mark.parametrize(
    ("model", "provider", "expected"),
    [
        ("claude-sonnet-5-6", "anthropic", True),
        ("us.anthropic.claude-opus-5-6-v1:0", "anthropic", True),
        ("claude-haiku-4-5@20251001", "vertex", True),
        ("arn:aws:bedrock:us-east-1:1:application-inference-profile/abc", "bedrock", True),
        ("anthropic/claude-sonnet-5.6", "openai", True),
        ("opus", "anthropic", True),
        ("gpt-5.4", "openai", False),
        ("octopus-v2", "anthropic", False),
    ],
)
def test_claude_is_known_under_each_services_name(model, provider, expected):
    assert is_claude(model, {"provider": provider}) == expected


@pytest.mark.parametrize("name", [None, *KITS])
def test_no_kits_tools_or_system_prompt_ask_claude_to_think_aloud(tmp_path, name):
    kit = Kit(tmp_path, use=name, mcp=False)
    tools = [definition(tool) for tool in kit.tools.values()]
    for dialect in (Native(kit, tools, claude=True), Text(kit, tools, claude=True)):
        system = dialect.system(kit.settings["agent"], kit.settings["goal"], "\n".join(kit.settings.rails.asked))
        assert not THINKING_ALOUD.findall(system + json.dumps(dialect.sent_tools()))
    assert all(tool["input_schema"]["required"][0] == "reasoning" for tool in Native(kit, tools).sent_tools())
    assert "\nThought: " in Text(kit, tools).system("", "", "")


def test_no_prompt_skill_agent_or_hook_asks_to_think_aloud():
    """The two prompts that show the form of a call in text are read above, as they are sent."""
    layers = [ROOT, *(ROOT / "kits").iterdir(), ROOT / "src/pawl/commands/templates"]
    patterns = ("prompts/*", "skills/**/*.md", "agents/*", "hooks/*.py", "stages/*.py", "CLAUDE.md*")
    files = [file for layer in layers for pattern in patterns for file in layer.glob(pattern)]
    texts = {file: file.read_text() for file in files if file.stem not in ("text_calls", "text_example")}
    assert len(texts) > 50
    assert not {file: found for file, text in texts.items() if (found := THINKING_ALOUD.findall(text))}


@pytest.mark.slow
def test_a_whole_run_asks_for_a_purpose_takes_either_name_and_traces_the_services_summary(make_host):
    tools = ["grep", "loan", "scratchpad", "load_skill", "bash", "read_file", "write_file"]
    host = make_host(files={".pawl/tools/loan.py": LOAN}, tools=tools, architecture="plan-and-execute", review=True)
    turns = [
        Turn(calls=[("grep", {"purpose": "Find the stub.", "pattern": "def add"})], thinking="It may be in sums."),
        Turn(calls=[("loan", {"call_purpose": "Borrow.", "purpose": "a boat"})]),
        call("loan", purpose="a car", reasoning="Borrow again."),
        call("loan", purpose="a house", reasoning=None),
        call("scratchpad", text="Left: add."),
        call("load_skill", name="debugging"),
        *[bash("false")] * 3,
        *solve(),
        solve()[-1],
        say('{"verdict": "no_objection", "reason": "It adds."}'),
    ]
    result = host.run(turns)
    assert result.exit_code == 0, result.stderr
    model = host.model
    assert "Lent for a boat." in model.told(1)
    assert "Lent for a car." in model.told(2)
    assert "call_purpose: required" in model.told(3)
    assert [event["reasoning"] for event in host.events("tool_called")[:3]] == [
        "Find the stub.",
        "Borrow.",
        "Borrow again.",
    ]
    for request in model.requests:
        ours = [message for message in request["messages"] if message["role"] != "assistant"]
        assert not THINKING_ALOUD.findall(json.dumps([request["system"], request["tools"], ours]))
    assert "Review the work" in model.sent()
    assert "Thinking    It may be in sums.\n" in host.cli("trace").stdout


@pytest.mark.parametrize("label", ["Purpose", "Thought"])
def test_a_call_in_text_may_open_with_either_label(tmp_path, label):
    kit = Kit(tmp_path)
    dialect = Text(kit, [definition(kit.tools["grep"])], claude=True)
    (read,) = dialect.calls([], f'{label}: Find it.\nAction: grep\nAction Input: {{"pattern": "x"}}', 0)
    assert (read.reasoning, read.arguments) == ("Find it.", {"pattern": "x"})
