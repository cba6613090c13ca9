"""Jupyter notebooks as cells."""

import base64
import json
import re
from typing import Any, NamedTuple

from pawl.core.errors import ToolError
from pawl.core.images import Image
from pawl.core.text import clip

LONGEST_OUTPUT = 3000  # characters
COLOURS = re.compile(r"\x1b\[[\d;]*m")


class Plot(NamedTuple):
    encoded: str
    caption: str

    def image(self) -> Image:
        try:
            return Image(base64.b64decode(self.encoded), self.caption)
        except ValueError:
            raise ToolError(f"{self.caption} is not valid base64.") from None


class Notebook:
    """`sources` holds each cell's text. `lines` shows the cells with their outputs, and `plots` is by line number."""

    def __init__(self, text: str) -> None:
        self._text, self._json = text, json.loads(text.removeprefix("\ufeff"))
        self.sources = [_joined(cell["source"]) for cell in self._json["cells"]]
        self.lines: list[str] = []
        self.plots: dict[int, Plot] = {}
        for number, cell in enumerate(self._json["cells"], 1):
            self.lines += [f"[Cell {number}: {cell.get('cell_type', 'code')}]", *_joined(cell["source"]).splitlines()]
            for output in cell.get("outputs", ()):
                self._add_output(output, number)

    @classmethod
    def parse(cls, path: str, text: str) -> "Notebook | None":
        """None for any other file, and for an empty or broken notebook, which is read and edited as text."""
        try:
            notebook = cls(text) if path.lower().endswith(".ipynb") else None
        except (ValueError, LookupError, TypeError, AttributeError):
            return None
        return notebook if notebook and notebook.sources else None

    def with_source(self, index: int, source: str) -> str:
        """Change one cell. Returns the file's text, laid out as it was, so that a diff shows only the change."""
        cell, original = self._json["cells"][index], self._text
        cell["source"] = source.splitlines(keepends=True) if isinstance(cell["source"], list) else source
        indent = re.match(r"\ufeff?\{\r?\n([ \t]*)", original)
        escaped = original.isascii() and bool(re.search(r"\\u(?!00[01])", original))
        text = json.dumps(self._json, indent=indent[1] if indent else None, ensure_ascii=escaped)
        text += "\n" if original.endswith("\n") else ""
        return text.replace("\n", "\r\n") if "\r\n" in original else text

    def _add_output(self, output: dict[str, Any], cell: int) -> None:
        data = output.get("data", {})
        if kind := next((kind for kind in ("image/png", "image/jpeg", "image/gif") if kind in data), None):
            self.lines.append(f"[Output of cell {cell}: an image]")
            self.plots[len(self.lines)] = Plot(_joined(data[kind]), f"The output of cell {cell}")
            return
        traceback = "\n".join(output.get("traceback", ()))
        text = _joined(traceback or output.get("text") or data.get("text/plain") or ", ".join(data))
        self.lines += [f"[Output of cell {cell}]", *clip(COLOURS.sub("", text), LONGEST_OUTPUT).splitlines()]


def _joined(text: str | list[str]) -> str:
    """The format allows a string, or a list of lines."""
    return text if isinstance(text, str) else "".join(text)
