"""The company's records: the kit's made-up ones, unless agent.yaml names a folder."""

import json
from pathlib import Path
from typing import Any

from pawl import ToolContext, ToolError

SAMPLE = Path(__file__).parent.parent / "data"


def records(ctx: ToolContext, name: str) -> dict[str, Any]:
    folder = ctx.settings["logistics_data"]
    path = (ctx.root / folder if folder else SAMPLE) / f"{name}.json"
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise ToolError(f"Cannot read {path} as a JSON object: {error}. Tell the user.") from None
