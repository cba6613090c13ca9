"""Prices from the data that comes with genai-prices. Nothing is fetched."""

import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING

from pawl.core.money import Price

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

RATES = ("input", "output", "cache_read", "cache_write")
SELLERS = {"bedrock": "anthropic", "vertex": "google", "openai": "openai"}  # genai-prices' names
ADDRESSES = {"anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL"}


def listed_price(model: str, provider: str) -> Price | None:
    """Where the list says more than a `Price` can hold, take the dearest: the peak hour, the steepest tier."""
    from genai_prices.types import TieredPrices

    if not (found := _find(model, provider)):
        return None
    now = datetime.now(UTC)
    rates: dict[str, Decimal] = {}
    tiers: list[tuple[int, Decimal]] = []  # where each starts, and its factor
    for prices in (found.get_prices(now + timedelta(hours=hour)) for hour in range(24)):
        for name in RATES:
            rate = getattr(prices, f"{name}_mtok")
            if isinstance(rate, TieredPrices):
                tiers += [(tier.start, tier.price / rate.base) for tier in rate.tiers if rate.base]
                rate = rate.base
            if rate:
                rates[name] = max(rate, rates.get(name, rate))
    if not {"input", "output"} <= rates.keys():  # listed as free, or as billed by something other than tokens
        return None
    if tiers:
        starts, factors = zip(*tiers, strict=True)
        rates |= {"long_above": Decimal(min(starts)), "long_factor": max(Decimal(1), *factors)}
    return Price.parse(rates)


def _find(model: str, provider: str) -> "ModelInfo | None":
    """At the seller whose address is set, such as OpenRouter; else at the provider, or the model's maker."""
    from genai_prices import Usage, calc_price

    if address := os.environ.get(ADDRESSES.get(provider, "")):
        with suppress(LookupError):
            return calc_price(Usage(), model, provider_api_url=address).model
    with suppress(LookupError):
        return calc_price(Usage(), model, provider_id=SELLERS.get(provider)).model
    return None
