"""Tab completion, and what the quick commands import."""

import os
import re
import subprocess
import sys
from contextlib import chdir

import pytest
from click.shell_completion import ShellComplete
from click.testing import CliRunner
from runs import Recording
from terminal import Terminal

from pawl.cli.main import pawl


def offered(folder, line):
    *words, typed = line.split(" ")
    with chdir(folder):
        return [each.value for each in ShellComplete(pawl, {}, "pawl", "").get_completions(words, typed)]


def test_commands_features_runs_tools_and_guards_are_completed(make_host, tmp_path):
    run = Recording(host := make_host("add", "negate", "a; rm x", files={".pawl/tools/read_db.py": "1 / 0"}))
    assert offered(host.root, "rep") == ["report"]
    assert offered(host.root, "run --feature a") == offered(host.root, "retry a") == ["add"]
    assert offered(host.root, "report ") == [run.journal.id]
    assert offered(host.root, "tool read_") == ["read_db", "read_file"]
    assert offered(host.root, "trace --guard=step") == ["step_cap"]
    assert offered(tmp_path, "run --feature ") == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shell", "set_up"),
    [
        ("bash --norc", 'eval "$(pawl completion bash)"'),
        ("zsh -f", 'autoload -U compinit && compinit -u && eval "$(pawl completion zsh)"'),
        ("fish --no-config", "pawl completion fish | source"),
    ],
)
def test_tab_completes_in_a_real_shell(make_host, shell, set_up):
    with Terminal() as terminal:
        terminal.start(make_host("add", "negate").root, f"{set_up}; echo READY | tr A-Z a-z", shell)
        terminal.shows("ready")
        terminal.type("pawl run --feature neg", "Tab")
        assert "pawl run --feature negate" in terminal.shows("negate")


@pytest.mark.parametrize("command", ["--help", "status"])
def test_a_quick_command_loads_no_library_but_click(make_host, command):
    (host := make_host()).cli("status")  # the first one fills the cache of settings
    env = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(["pawl", command], cwd=host.root, env=env, capture_output=True, text=True, check=True)
    after_site = done.stderr.partition("| site\n")[2].splitlines()
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in after_site}
    assert loaded - sys.stdlib_module_names - {"org"} == {"click", "pawl"}  # `copy` looks for Jython's org


def test_help_lists_each_command_once_under_a_task_with_a_newcomers_five_first():
    listed = re.findall(r"(?m)^  ([a-z]+)  ", CliRunner().invoke(pawl, ["--help"]).output)
    assert listed[:5] == ["init", "add", "run", "status", "review"]
    assert sorted(listed) == pawl.list_commands(None)
