"""Calling one built-in tool or hook by itself, with the little of a session that it reads."""

from types import SimpleNamespace

from pawl import Call, Deny
from pawl.kit.modules import import_file
from pawl.workspace.files import Files
from pawl.workspace.places import builtin_kit


def builtin(path):
    return import_file(builtin_kit() / path)


def call(name, privilege="write", **arguments):
    return Call("call-1", name, arguments, "a reason", privilege)


def context(root, **given):
    """Nobody is there to approve, so whatever is asked is refused, and kept in `asked`."""
    asked = []

    def approve(call, why):
        asked.append((call, why))
        return Deny("queued")

    values = {"session_id": "s1", "task": "the task", "attended": False, "history": [], "flags": [], "approve": approve}
    return SimpleNamespace(root=root, files=Files(root), asked=asked, **values | given)
