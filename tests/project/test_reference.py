"""docs/reference.md says what the code says."""

import runpy
from pathlib import Path

import click

from pawl.cli.main import pawl

DOCS = Path(__file__).parents[2] / "docs"
page = runpy.run_path(str(DOCS / "reference.py"))["page"]


def test_the_reference_is_up_to_date():
    fix = "docs/reference.md is stale. Run `.venv/bin/python docs/reference.py` and commit the result."
    assert (DOCS / "reference.md").read_text("utf-8") == page(), fix


def test_it_follows_the_commands_and_the_schema(monkeypatch):
    status = pawl.get_command(None, "status")
    monkeypatch.setattr(status, "params", [click.Option(["--loud"], is_flag=True, help="This | that.")])
    text = page()
    assert "| `--loud` | This \\| that. |" in text and "### `pawl kit add SOURCE`" in text
    assert "| `safety_rails.max_steps` | whole number | `60` |" in text and "| `prices.NAME.input` |" in text
