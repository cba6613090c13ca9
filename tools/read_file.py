"""Read a picture, or a text file or a notebook a page at a time."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from pawl import Image, Notebook, ToolContext, ToolError, as_command, tool

PAGE = 15_000  # characters, so that a page and its last line fit in one result
MOST_PLOTS = 6  # on one page of a notebook
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
Positive = Annotated[int, Field(ge=1)]


@tool("read_only")
def read_file(ctx: ToolContext, path: str, offset: Positive = 1, limit: Positive = 2000) -> str | list[str | Image]:
    """Read a text file or notebook, with line numbers, or see an image.

    Args:
        offset: First line.
        limit: Most lines.
    """
    if path.lower().endswith(PICTURES):
        image = Image(ctx.files.read(path), path)
        shrunk = image.original_size != (image.width, image.height)
        return [image, "Shrunk from {}x{}.".format(*image.original_size)] if shrunk else [image]
    text = ctx.files.read_text(path)[0].removeprefix("\ufeff")
    if "\0" in text:
        raise ToolError(f"{path} is a binary file. Use bash to inspect it (`file`, `od`).")
    if not text:
        return f"[{path} is empty.]"
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")  # numbered as git and grep number them
    if notebook := Notebook.parse(path, text):
        lines = notebook.lines
    if offset > len(lines):
        raise ToolError(f"{path} ends at line {len(lines)}. Use a smaller offset.")

    page = fill_page(lines[offset - 1 : offset - 1 + limit], offset)
    if not page:
        raise ToolError(
            f"Line {offset} of {len(lines)} in {path} has {len(lines[offset - 1]):,} characters, too many to show. "
            f"Skip it with offset={offset + 1}, or read a part in bash with `sed -n {offset}p FILE | cut -c 1-5000`. "
            f"It starts: {lines[offset - 1][:300]}"
        )
    last = offset + len(page) - 1
    if last < len(lines):
        page.append(f"[Lines {offset}-{last} of {len(lines)}. Use offset={last + 1} for more.]")
    plots = list(plots_on(notebook, offset, last)) if notebook else []
    if any(isinstance(plot, Image) for plot in plots):
        return ["\n".join(page), *plots]
    return "\n".join([*page, *map(str, plots)])


def plots_on(notebook: Notebook, first: int, last: int) -> Iterator[str | Image]:
    numbers = [number for number in notebook.plots if first <= number <= last]
    for number in numbers[:MOST_PLOTS]:
        try:
            yield notebook.plots[number].image()
        except ToolError as error:
            yield f"[{error}]"
    if later := numbers[MOST_PLOTS:]:
        yield f"[Use offset={later[0]} to see the later images.]"


def fill_page(lines: list[str], first: int) -> list[str]:
    page, room = [], PAGE
    for number, line in enumerate(lines, first):
        numbered = f"{number}\t{line}"
        room -= len(numbered) + 1
        if room < 0:
            break
        page.append(numbered)
    return page


if __name__ == "__main__":
    as_command(read_file)
