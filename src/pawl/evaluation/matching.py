"""Whether an answer, an argument or a result is what a scenario expects."""

import json
import re
from decimal import Decimal
from typing import Any

# A hyphen after a letter or a digit joins or ranges, as in `A-12` and `3-5`; it is no minus sign.
NUMBER = re.compile(
    r"(?<![\w.])-?(?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d{1,3}(?!\d))?)"
)


def fits(value: Any, wanted: Any) -> bool:
    text = _text(value)
    if isinstance(wanted, int | float) and not isinstance(wanted, bool):
        return bool(NUMBER.fullmatch(text)) and numbers(text) == [Decimal(str(wanted))]
    if not isinstance(wanted, dict):
        return text == _text(wanted)
    return (
        all(_text(word) in text for word in listed(wanted.get("contains", [])))
        and not any(_text(word) in text for word in listed(wanted.get("lacks", [])))
        and bool(re.search(wanted.get("matches", ""), text, re.IGNORECASE | re.DOTALL))
        and ("number" not in wanted or _has_number(text, wanted["number"], wanted.get("within", 0)))
    )


def numbers(text: str) -> list[Decimal]:
    return [Decimal(found.replace(",", "")) for found in NUMBER.findall(text.replace("\N{MINUS SIGN}", "-"))]


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _has_number(text: str, number: float, within: float) -> bool:
    return any(abs(found - Decimal(str(number))) <= Decimal(str(within)) for found in numbers(text))


def _text(value: Any) -> str:
    return (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).strip().lower()
