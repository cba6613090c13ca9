"""Printing. Results go to stdout, everything else to stderr, and neither carries secrets or control characters."""

import json
import sys
from pathlib import Path
from typing import Any, NoReturn

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def show(text: str) -> None:
    from pawl.core.redact import for_terminal

    click.echo(for_terminal(text))


def warn(text: str) -> None:
    from pawl.core.redact import for_terminal

    click.echo(for_terminal(text), err=True)


def show_json(document: Any) -> None:
    click.echo(json.dumps(document, indent=2, default=str))


def write_page(path: Path, content: str, launch: bool) -> Path:
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode())
    if launch:
        click.launch(path.as_uri())
    return path


def fail(message: str, code: int = 2) -> NoReturn:
    warn(f"pawl: {message}")
    sys.exit(code)
