"""Prices and budgets, in exact US dollars."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple

MILLION = 1_000_000
FLEX = Decimal("0.5")  # of every rate, for a reply that OpenAI served on its flex tier
US_ONLY = Decimal("1.1")  # of every rate, for a reply that Anthropic kept within the United States


def usd(amount: float | str | Decimal) -> Decimal:
    return Decimal(str(amount))


class Price(NamedTuple):
    """USD per million tokens. A prompt longer than `long_above` tokens multiplies every rate by `long_factor`.

    US-only inference multiplies them by `us_factor`. It can be a workspace's default, which only the reply shows, so
    the worst case always includes it.
    """

    input: Decimal
    output: Decimal
    cache_read: Decimal
    cache_write: Decimal
    long_above: Decimal = Decimal(0)
    long_factor: Decimal = Decimal(1)
    us_factor: Decimal = Decimal(1)

    @classmethod
    def parse(cls, rates: Mapping[str, Any]) -> "Price":
        """Cache rates that are left out are taken at their dearest, never as free."""
        given = {key: usd(rate) for key, rate in rates.items()}
        return cls(**{"cache_read": given["input"], "cache_write": given["input"] * usd(1.25), **given})

    def cached_for_an_hour(self) -> "Price":
        """The rates of a request whose cache writes all last an hour."""
        return self._replace(cache_write=max(self.cache_write, self.input * 2))

    def cost(self, usage: Mapping[str, Any]) -> Decimal:
        """What a reply with this `usage`, in the Messages API's fields, is billed."""
        for_an_hour = (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
        total: Decimal = (
            (usage.get("input_tokens") or 0) * self.input
            + (usage.get("output_tokens") or 0) * self.output
            + (usage.get("cache_read_input_tokens") or 0) * self.cache_read
            + ((usage.get("cache_creation_input_tokens") or 0) - for_an_hour) * self.cache_write
            + for_an_hour * self.input * 2
        )
        tier = FLEX if usage.get("service_tier") == "flex" else 1
        place = self.us_factor if usage.get("inference_geo") == "us" else 1
        return total * tier * place * self._factor(prompt_tokens(usage)) / MILLION

    def worst_case(self, input_tokens: int, output_tokens: int) -> Decimal:
        dearest = max(self.input, self.cache_read, self.cache_write)
        total = input_tokens * dearest + output_tokens * self.output
        return total * self.us_factor * self._factor(input_tokens) / MILLION

    def affordable(self, money: Decimal, input_tokens: int, wanted: int) -> int:
        """How many of `wanted` output tokens fit in `money` at the worst."""
        if self.worst_case(input_tokens, wanted) <= money:
            return wanted
        left = money - self.worst_case(input_tokens, 0)
        return int(left * MILLION / (self.output * self.us_factor * self._factor(input_tokens))) if left > 0 else 0

    def _factor(self, prompt: int) -> Decimal:
        return self.long_factor if prompt > self.long_above else Decimal(1)


def prompt_tokens(usage: Mapping[str, Any]) -> int:
    """The whole prompt: `input_tokens` alone counts only the uncached part."""
    return sum(usage.get(f"{kind}input_tokens") or 0 for kind in ("", "cache_read_", "cache_creation_"))


class Budget(NamedTuple):
    """One ceiling and what has been spent against it. `name` is its key under `safety_rails`."""

    name: str
    ceiling: Decimal
    spent: Decimal

    @property
    def left(self) -> Decimal:
        return self.ceiling - self.spent
