"""Weights, distances and times."""

from typing import Literal

from pydantic import FiniteFloat

from pawl import ToolError, tool

Unit = Literal["kg", "lb", "km", "mi", "hours", "days"]
SIZES = [{"kg": 1, "lb": 0.45359237}, {"km": 1, "mi": 1.609344}, {"hours": 1.0, "days": 24}]


@tool("read_only")
def convert_units(value: FiniteFloat, from_unit: Unit, to_unit: Unit) -> str:
    """Convert a weight, a distance or a time."""
    sizes = next(sizes for sizes in SIZES if from_unit in sizes)
    if to_unit not in sizes:
        raise ToolError(f"{from_unit} cannot become {to_unit}. Convert between {' and '.join(sizes)}.")
    return f"{round(value * sizes[from_unit] / sizes[to_unit], 4):.12g} {to_unit}"
