"""Refuse a write to a protected file, with the reason. The runner undoes what gets past this by way of the shell."""

from pawl import Call, Context, Deny


def before_tool(ctx: Context, call: Call) -> Deny | None:
    if call.name not in ("write_file", "edit_file"):
        return None
    path = call.arguments["path"]
    if not ctx.protected(path):
        return None
    reason = ctx.protected(path, text_after(ctx, call))  # some files are protected only in part
    return Deny(f"{path} is protected: {reason}. Leave it; if it has to change, stop and say why.") if reason else None


def text_after(ctx: Context, call: Call) -> str:
    if call.name == "write_file":
        return str(call.arguments["content"])
    path = ctx.root / call.arguments["path"]
    before = path.read_text(errors="replace") if path.is_file() else ""
    return before.replace(call.arguments["old_string"], call.arguments["new_string"])
