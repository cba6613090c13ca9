"""Pawl's public API. What is not named here, or in `pawl.testing`, may change between releases.

Names load on first use, so that a hook process pays only for what it touches.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pawl.cli.tool import as_command as as_command
    from pawl.commands.ask import Answer as Answer
    from pawl.commands.ask import ask as ask
    from pawl.core.errors import PawlError as PawlError
    from pawl.core.errors import ToolError as ToolError
    from pawl.core.extras import require_extra as require_extra
    from pawl.core.hooks import Ask as Ask
    from pawl.core.hooks import Context as Context
    from pawl.core.hooks import Deny as Deny
    from pawl.core.hooks import Doubt as Doubt
    from pawl.core.hooks import Flag as Flag
    from pawl.core.hooks import Found as Found
    from pawl.core.hooks import Note as Note
    from pawl.core.hooks import Reply as Reply
    from pawl.core.hooks import Request as Request
    from pawl.core.hooks import Skip as Skip
    from pawl.core.hooks import Stop as Stop
    from pawl.core.hooks import Verdict as Verdict
    from pawl.core.images import Image as Image
    from pawl.core.notebook import Notebook as Notebook
    from pawl.core.outline import is_source as is_source
    from pawl.core.text import clip as clip
    from pawl.core.text import decode as decode
    from pawl.core.text import some as some
    from pawl.core.tools import Call as Call
    from pawl.core.tools import Result as Result
    from pawl.core.tools import tool as tool
    from pawl.extras.lsp.code import Code as Code
    from pawl.proof.candidate import Candidate as Candidate
    from pawl.proof.check_programs import CheckPrograms as CheckPrograms
    from pawl.proof.check_programs import without_commits as without_commits
    from pawl.proof.edits import ASSERTION as ASSERTION
    from pawl.proof.evidence import CHECK as CHECK
    from pawl.proof.guarantees import regression as regression
    from pawl.proof.held_out import HeldOut as HeldOut
    from pawl.proof.protection import is_of_tests as is_of_tests
    from pawl.proof.protection import is_test_setup as is_test_setup
    from pawl.proof.protection import opened_by as opened_by
    from pawl.proof.reach import Reach as Reach
    from pawl.proof.reach import reach_of as reach_of
    from pawl.proof.requirements import declared_tests as declared_tests
    from pawl.proof.requirements import prose_read_by as prose_read_by
    from pawl.proof.results import Results as Results
    from pawl.proof.results import covers as covers
    from pawl.proof.results import overlap as overlap
    from pawl.proof.results import split_id as split_id
    from pawl.proof.suite import is_test_file as is_test_file
    from pawl.runner.phase import Brief as Brief
    from pawl.runner.phase import Task as Task
    from pawl.session.context import ToolContext as ToolContext
    from pawl.session.subagents import Job as Job
    from pawl.session.subagents import Outcome as Outcome
    from pawl.workspace.git import Repo as Repo
    from pawl.workspace.globs import matches as matches
    from pawl.workspace.patches import PATCH_OPTIONS as PATCH_OPTIONS
    from pawl.workspace.patches import parse_patch as parse_patch
    from pawl.workspace.sandbox.proxy import Proxy as Proxy
    from pawl.workspace.shell import Completed as Completed
    from pawl.workspace.shell import Shell as Shell
    from pawl.workspace.shell_syntax import shell_commands as shell_commands

_EXPORTS = {
    "core.errors": ("PawlError", "ToolError"),
    "core.extras": ("require_extra",),
    "core.hooks": (
        "Ask",
        "Context",
        "Deny",
        "Doubt",
        "Flag",
        "Found",
        "Note",
        "Reply",
        "Request",
        "Skip",
        "Stop",
        "Verdict",
    ),
    "core.images": ("Image",),
    "core.notebook": ("Notebook",),
    "core.text": ("some", "clip", "decode"),
    "core.tools": ("Call", "Result", "tool"),
    "extras.lsp.code": ("Code",),
    "workspace.globs": ("matches",),
    "workspace.patches": ("PATCH_OPTIONS", "parse_patch"),
    "workspace.sandbox.proxy": ("Proxy",),
    "workspace.shell": ("Shell", "Completed"),
    "workspace.shell_syntax": ("shell_commands",),
    "proof.candidate": ("Candidate",),
    "proof.check_programs": ("CheckPrograms", "without_commits"),
    "proof.edits": ("ASSERTION",),
    "proof.evidence": ("CHECK",),
    "proof.guarantees": ("regression",),
    "proof.held_out": ("HeldOut",),
    "core.outline": ("is_source",),
    "proof.protection": ("is_of_tests", "is_test_setup", "opened_by"),
    "proof.reach": ("Reach", "reach_of"),
    "proof.requirements": ("declared_tests", "prose_read_by"),
    "proof.results": ("Results", "covers", "overlap", "split_id"),
    "proof.suite": ("is_test_file",),
    "runner.phase": ("Brief", "Task"),
    "workspace.git": ("Repo",),
    "session.context": ("ToolContext",),
    "session.subagents": ("Job", "Outcome"),
    "commands.ask": ("Answer", "ask"),
    "cli.tool": ("as_command",),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'pawl' has no attribute {name!r}")
        return getattr(import_module(f"pawl.{_HOMES[name]}"), name)
