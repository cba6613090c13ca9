"""Refuse to write a mask in place of the secret that it hides. The masking itself holds under any hooks."""

from pawl import Call, Context, Deny


def before_tool(ctx: Context, call: Call) -> Deny | None:
    written = "\n".join(str(call.arguments.get(name, "")) for name in ("content", "new_string", "command"))
    if "[masked " in written and ctx.masks.has_mask(written):
        return Deny(
            "That would use a mask in place of the secret it hides. Edit the text around it. "
            "For a new test, make up a value with `example` in it."
        )
    return None
