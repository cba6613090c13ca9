"""After a prompt injection warning, fetch only addresses that the model did not make up: those can carry no secret.

Searches go on, since a query reaches only the service that the user chose.
"""

import re

from pawl import Call, Context, Deny


def before_tool(ctx: Context, call: Call) -> Deny | None:
    if call.name != "fetch_page" or "injection" not in ctx.flags or call.privilege == "network":
        return None  # injection_warning itself holds back a `network` call
    if call.arguments["url"] in known(ctx):
        return None
    return ctx.approve(call, "After a prompt injection warning, an address that no search listed needs approval.")


def known(ctx: Context) -> set[str]:
    asked = re.findall(r"https?://[^\s<>\"]+", ctx.task)
    addresses = {*asked, *(address.rstrip(".,;:!?)'") for address in asked)}
    for call, result in ctx.history:
        if call.name == "web_search" and not result.is_error:
            addresses.update(re.findall(r"(?m)^Address: (.+)", result.text))
        elif call.name == "fetch_page" and not result.is_error:
            addresses.add(call.arguments["url"])
    return addresses
