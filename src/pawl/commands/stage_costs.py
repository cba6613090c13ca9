"""What the stages that call a model add to the bill. Until an earlier run has measured one, its size is assumed."""

from typing import NamedTuple

from pawl.core.money import Price
from pawl.core.settings import Settings


class Size(NamedTuple):
    """Of one session. Each step sends the whole conversation, and all but its new part comes from the cache."""

    role: str
    steps: int
    context: int  # tokens, by the last step
    output: int

    def cost(self, price: Price) -> float:
        cached = self.context * (self.steps - 1)
        usage = {"cache_creation_input_tokens": self.context, "cache_read_input_tokens": cached}
        return round(float(price.cost({**usage, "output_tokens": self.output})), 4)


# By key of agent.yaml. These are round guesses for a feature of about a hundred lines, not measurements.
SIZES = {"review": Size("reviewer", 3, 10_000, 2_000), "held_out": Size("held_out", 6, 15_000, 4_000)}


def assumed_costs(settings: Settings, price: Price | None) -> dict[str, float | None]:
    """In dollars a feature, for each stage that is on. There is no `price` where Pawl cannot see the bill."""
    return {key: size.cost(price) if price else None for key, size in SIZES.items() if settings.values.get(key)}
