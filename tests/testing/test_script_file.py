"""Script files, and `python -m pawl.testing`."""

import json
import subprocess
import sys

import pytest

from pawl import PawlError
from pawl.testing import Turn, call, say
from pawl.testing.script_file import read_script

SCRIPT = """\
- calls:
    - read_file: {path: a.py}
    - run_tests:
- status: 529
  retry_after: 2
- Done.
"""
CLIENT = """
import json, os, sys, urllib.request
body = json.dumps({"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": sys.argv[1]}]})
try:
    print(urllib.request.urlopen(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", body.encode()).read().decode())
except OSError:
    sys.exit(0)
sys.exit(5 if "ANTHROPIC_AUTH_TOKEN" in os.environ else 3)
"""


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "script.yaml"
    path.write_text(SCRIPT)
    return path


def run(*arguments):
    return subprocess.run([sys.executable, "-m", "pawl.testing", *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_script_file_gives_the_same_turns_as_the_builders(script, encoding):
    script.write_text(SCRIPT, encoding, newline="\r\n")
    assert read_script(script) == [
        Turn(calls=[*call("read_file", path="a.py").calls, *call("run_tests").calls]),
        Turn(calls=[], status=529, retry_after=2),
        Turn(say("Done.").text, calls=[]),
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("text: Done", "not a list"),
        ("- Hi\n- txt: Done", r"(?s)line 2: unknown key `txt`.*text"),
        ("- calls:\n  - read_file:\n    path: a.py", r"(?s)line 3.*Indent"),
        ("- fault: melt", "must be one of cut, drop"),
        ("- delay: soon", "must be a number"),
    ],
)
def test_a_mistake_in_a_script_is_named_with_its_line(script, text, words):
    script.write_text(text)
    with pytest.raises(PawlError, match=words):
        read_script(script)


def test_a_command_runs_against_the_script_without_the_users_credentials(script, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "dummy")
    result = run(script, "--", sys.executable, "-c", CLIENT, "Hello")
    assert [block.get("name") for block in json.loads(result.stdout)["content"]] == [None, "read_file", "run_tests"]
    assert result.returncode == 3
    assert "Scripted model: 1 request" in result.stderr


def test_a_request_that_the_real_service_would_refuse_fails_the_command(script):
    result = run(script, "--", sys.executable, "-c", CLIENT, " ")
    assert result.returncode == 1
    assert "would refuse a request: a text block" in result.stderr


def test_a_missing_program_is_a_usage_error(script):
    result = run(script, "--", "no-such-program")
    assert result.returncode == 2
    assert "Cannot run no-such-program" in result.stderr
