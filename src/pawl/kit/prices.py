"""What a model costs: `prices:` in agent.yaml, or else the dated table beside this file, or else genai-prices."""

import json
import os
import re
from decimal import Decimal
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.core.model_names import full_name, plain_name
from pawl.core.money import US_ONLY, Price
from pawl.core.settings import Settings
from pawl.kit.listed_prices import RATES, listed_price

REGIONAL = Decimal("1.1")  # Bedrock's and Vertex's rates outside their global endpoints, against Anthropic's


def is_local(model: str) -> bool:
    return model.partition(":")[0] == "local"


def price_of(model: str, settings: Settings) -> Price:
    price = _base_price(model, settings)
    return price._replace(us_factor=US_ONLY) if settings["provider"] == "anthropic" else price


def _base_price(model: str, settings: Settings) -> Price:
    """An unknown model is refused: priced at zero, it would pass every ceiling."""
    table = json.loads(Path(__file__).with_name("prices.json").read_text())
    own = {full_name(name): rates for name, rates in settings["prices"].items()}
    model, provider = full_name(model), settings["provider"]
    names = [model, plain_name(model), re.sub(r"-\d{8}$", "", plain_name(model))]
    if rates := next(filter(None, map(own.get, names)), None):
        return Price.parse(rates)
    if is_local(model):
        return Price.parse({"input": 0, "output": 0})
    rates = next(filter(None, map(table["models"].get, names)), None)
    price = Price.parse(rates) if rates else listed_price(plain_name(model), provider)
    if price:
        return _times(price, REGIONAL) if _is_regional(model, provider) else price
    from difflib import get_close_matches

    guess = "".join(f"Did you mean {name}? " for name in get_close_matches(model, {*table["models"], *own}, 1, 0.8))
    raise PawlError(
        f"The model {model} has no price (the table is of {table['as_of']}), so no ceiling could hold.",
        f'{guess}Give it one in agent.yaml, in USD per million tokens: prices: {{"{model}": {{input: 3, output: 15}}}}',
    )


def _is_regional(model: str, provider: str) -> bool:
    if provider == "vertex":
        return os.environ.get("CLOUD_ML_REGION") != "global"
    return provider == "bedrock" and not model.startswith("global.")


def _times(price: Price, factor: Decimal) -> Price:
    return price._replace(**{rate: getattr(price, rate) * factor for rate in RATES})
