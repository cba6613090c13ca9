"""The command group. Each module beside this one that defines `command` is the command of its name.

Command modules import the rest of Pawl inside their functions, which keeps `pawl --help` quick.
"""

import os
from functools import cache
from importlib import import_module
from typing import Any

import click

from pawl.cli.output import fail, warn
from pawl.core.errors import Ended, PawlError, explain

TASKS = {
    "Start here": ("init", "add", "run", "status", "review"),
    "Plan and check the set-up": ("plan", "doctor", "smoke"),
    "Steer a run": ("tell", "stop", "questions", "answer", "approvals", "trace"),
    "After a run": ("report", "reject", "learn", "retry", "apply", "export", "sync", "verify", "clean"),
    "Work by hand": ("next", "prove", "ask"),
    "Extend and evaluate": ("skills", "rules", "memory", "tool", "kit", "insights", "eval"),
    "For other programs": ("mcp", "hook", "schema", "completion"),
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in _modules() if self.get_command(ctx, name)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"pawl.cli.{cmd_name}"), "command", None) if cmd_name in _modules() else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(len(name) for names in TASKS.values() for name in names)
        for task, names in TASKS.items():
            commands = [command for name in names if (command := self.get_command(ctx, name))]
            with formatter.section(task):
                formatter.write_dl([(f"{each.name:<{width}}", each.get_short_help_str(100)) for each in commands])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PawlError as error:
            fail(str(error))
        except Ended as end:
            fail(end.message, end.exit_code or 1)
        except KeyboardInterrupt:
            fail("Interrupted.", 130)
        except BrokenPipeError:
            raise  # click ends quietly, as `pawl trace | head` expects
        except OSError as error:
            fail(explain(error))


@cache
def _modules() -> list[str]:
    return sorted(name[:-3] for name in os.listdir(os.path.dirname(__file__)) if name.endswith(".py"))


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="`pawl COMMAND --help` says more about each.",
)
@click.version_option(package_name="pawl-kit")
def pawl() -> None:
    """Work through feature_list.json: one commit per proven feature, under a cost ceiling."""
    from pawl.migration import migrate
    from pawl.workspace.places import find_root

    migrate(find_root(), warn)
