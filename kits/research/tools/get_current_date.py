"""A model's sense of the date stops where its training did."""

from datetime import datetime

from pawl import tool


@tool("read_only")
def get_current_date() -> str:
    """Today's date."""
    return datetime.now().astimezone().strftime("%Y-%m-%d, a %A (UTC%z)")
