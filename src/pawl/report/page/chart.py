"""Lines over time, as SVG paths in a square that the page stretches to fit."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pawl.report.page.usage import Line

SIDE = 1000


class Chart(NamedTuple):
    path: str
    top: float  # the value at the upper edge
    peak: float


def chart(lines: Sequence[Line], seconds: float) -> Chart | None:
    """None if there is nothing but zero to draw. A value holds until the next one, so lines go in steps."""
    if not (peak := max((value for line in lines for _, value in line), default=0)):
        return None
    unit = 10.0 ** math.floor(math.log10(peak))
    top = next(step * unit for step in (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10, 12) if step * unit >= peak)
    path = []
    for line in lines:
        points = [(round(SIDE * min(at / (seconds or 1), 1)), round(SIDE * (1 - value / top))) for at, value in line]
        path.append("M{} {}".format(*points[0]))
        path += [f"H{x}V{y}" for x, y in dict.fromkeys(points)]
    return Chart("".join(path), top, peak)
