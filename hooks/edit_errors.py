"""Add to an edit's result the errors that it brought in, as the language servers see them."""

from typing import TYPE_CHECKING, cast

from pawl import Call, Context, Note, Result, ToolError

if TYPE_CHECKING:
    from pawl import Code, ToolContext

EDITS = ("edit_file", "write_file")
SHOWN = 10


def before_tool(ctx: Context, call: Call) -> Note | None:
    try:
        if code := code_for(ctx, call):
            code.before_edit(call.arguments["path"])
    except ToolError as error:
        return unchecked(error)
    return None


def after_tool(ctx: Context, call: Call, result: Result) -> Note | None:
    try:
        if not result.is_error and (code := code_for(ctx, call)) and (new := code.new_errors(call.arguments["path"])):
            more = [f"... and {len(new) - SHOWN} more."] if len(new) > SHOWN else []
            result.text = "\n".join([result.text, "New errors:", *new[:SHOWN], *more])
    except ToolError as error:
        return unchecked(error)
    return None


def code_for(ctx: Context, call: Call) -> "Code | None":
    """None under Claude Code, where each hook call is a new process and cannot keep a server running."""
    if call.name not in EDITS or not hasattr(ctx, "hold") or not ctx.settings["language_servers"]:
        return None
    from pawl import Code

    return Code.of(cast("ToolContext", ctx))


def unchecked(error: ToolError) -> Note | None:
    """The server's own words stay out of a note, which the model takes for the runner's."""
    if not str(error).startswith("The language server"):
        return None  # a bad path, which the tool refuses in its own words
    return Note("A language server failed, so an edit was not checked for errors. find_symbols shows why.", "lsp")
