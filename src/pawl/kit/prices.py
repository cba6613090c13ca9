"""What a model costs: `prices:` in agent.yaml, or else the dated table beside this file."""

import json
import re
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.core.money import Price
from pawl.core.settings import Settings


def is_local(model: str) -> bool:
    return model.partition(":")[0] == "local"


def price_of(model: str, settings: Settings) -> Price:
    """An unknown model is refused: priced at zero, it would pass every ceiling."""
    table = json.loads(Path(__file__).with_name("prices.json").read_text())
    known = {**table["models"], **settings["prices"]}
    if rates := known.get(model) or known.get(re.sub(r"-\d{8}$", "", model)):
        return Price.parse(rates)
    if is_local(model):
        return Price.parse({"input": 0, "output": 0})
    from difflib import get_close_matches

    guess = "".join(f"Did you mean {name}? " for name in get_close_matches(model, known, 1, 0.8))
    raise PawlError(
        f"The model {model} has no price (the table is of {table['as_of']}), so no ceiling could hold.",
        f'{guess}Give it one in agent.yaml, in USD per million tokens: prices: {{"{model}": {{input: 3, output: 15}}}}',
    )
