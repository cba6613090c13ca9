"""Reading the Responses API's stream of events."""

from collections.abc import Iterable

from pawl.models.conversation import Block


def assemble(events: Iterable[Block], response: Block) -> None:
    """Fill `response` from a stream's events. Some servers leave the items out of the last one."""
    added: dict[str | None, Block] = {}  # by id
    for event in events:
        match event["type"]:
            case "response.output_item.added":
                response["begun"] = True
                added[event["item"].get("id")] = dict(event["item"])
            case "response.function_call_arguments.done" if event.get("item_id") in added:
                added[event.get("item_id")]["arguments"] = event["arguments"]
            case "response.output_item.done":
                response["output"].append(event["item"])
            case "error":
                response["error"] = event
                return
            case "response.completed" | "response.incomplete" | "response.failed":
                output = response["output"] or event["response"].get("output") or []
                response |= {**event["response"], "output": output + _calls_left_out(output, added.values())}
                return


def _calls_left_out(output: list[Block], added: Iterable[Block]) -> list[Block]:
    """SGLang's router announces a call and streams its arguments, but never gives the finished item."""
    given = {item.get("call_id") for item in output if item["type"] == "function_call"}
    calls = (item for item in added if item["type"] == "function_call" and item.get("arguments"))
    return [call for call in calls if call.get("call_id") not in given]
