"""What a scripted model is told when it misreads its task or its tools."""

import re
import shutil
from dataclasses import replace

import pytest
from host import ADD, bash, claim, feature, solve, write
from repos import put

from pawl.kit.load import CODING_SET, Kit
from pawl.kit.tools import definition
from pawl.models.dialects import Native
from pawl.models.replies import json_error
from pawl.testing import call, say


@pytest.mark.parametrize(
    "text, error",
    [
        ('{"a": 1,\n "b": "\\w"}', 'Invalid \\escape at line 2, column 8: {"a": 1,<line end> "b": "<HERE>\\w"}'),
        ('{"a": "' + "x" * 900 + '" 1}', f'delimiter at line 1, column 910: {"x" * 38}" <HERE>1}}'),
        ('{"a": "x', 'Unterminated string starting at line 1, column 7: {"a": <HERE>"x'),
        ("[1]", "between { and }."),
        ('{"a": NaN}', "no NaN or Infinity."),
    ],
    ids=["escape", "far in", "unfinished", "list", "nan"],
)
def test_arguments_that_are_not_json_get_the_error_and_its_place(text, error):
    assert json_error(text).endswith(error)


def test_no_prompt_of_a_feature_names_a_tool_that_is_left_out(tmp_path):
    def system(kit):
        return Native(kit, [definition(tool) for tool in kit.offered()]).system("coder", "", "")

    assert "`remember` it before you give up." in system(Kit(tmp_path, mcp=False))
    put(tmp_path, {"agent.yaml": "tools: [read_file]\n"})
    kit = Kit(tmp_path, mcp=False)
    names = ("engine", "build", "change", "setup", "setup_serve", "serve", "write_tests", "held_out")
    told = "\n".join([system(kit), *map(kit.prompt, names)])
    assert [name for name in CODING_SET if re.search(rf"\b{name}\b", told)] == []
    assert "<if" not in told and "</if>" not in told


def test_each_mistake_is_named_and_replies_that_run_no_call_end_the_session(make_host):
    host = make_host(feature("add", evidence=["tests/test_add.py", "sums.py"]), rails={"max_attempts": 1})
    broken, written = replace(bash("true"), fault="bad_json"), say('<tool_call>{"name": "bash", "arguments": {}}')
    result = host.run([call("run_tests", target="test_add.py"), broken, claim(), *[broken, written] * 5])
    assert "- tests/test_add.py passes\n- sums.py exists (it is not a test)" in host.model.sent(0)
    assert "test_add.py does not exist. Did you mean tests/test_add.py?" in host.model.told(0)
    assert "No file has changed" in host.model.told(2)
    assert "3 replies in a row have run no call" in host.model.sent(6)
    assert (result.features["add"]["stop"], len(host.model.requests)) == ("no_progress", 9)
    assert result.stderr.count("Its reply ran no call") == 7
    trace = host.cli("trace").stdout
    assert trace.count("\nNo call ") == 7 and "\nTold        No file has changed" in trace


def test_a_session_whose_checkout_was_deleted_is_told_what_is_left(make_host):
    host = make_host()
    turns = [write("kept.txt", "a"), call("run_tests"), write("sums.py", ADD), bash("true"), *solve()]
    host.meanwhile(lambda: shutil.rmtree(host.checkout), turns, before=3)
    stopped = host.run()
    assert stopped.exit_code == 2 and "was deleted during the session" in stopped.stderr
    assert host.run().exit_code == 0 and host.read("kept.txt") == "a"
    assert "Files that still hold changes of yours: kept.txt." in host.model.sent(4)
    assert "is broken" not in host.model.sent(4)


def test_a_write_that_changes_nothing_says_so(make_host):
    host = make_host()
    assert host.run([write("sums.py", ADD), *solve()]).exit_code == 0
    assert "Replaced sums.py" in host.model.told(0) and "nothing has changed" in host.model.told(1)
