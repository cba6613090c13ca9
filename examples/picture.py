"""Draw a repository's newest run as an SVG: the live view at its last step, and then how it ended."""

import argparse
import io
import re
import sys
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from pawl.cli.live.layout import news, picture
from pawl.core.errors import PawlError
from pawl.core.events import ModelCalled, ToolCalled
from pawl.core.journal import journals_of
from pawl.core.redact import for_terminal
from pawl.features.feature_list import FeatureList
from pawl.kit.settings_cache import cached_settings
from pawl.report.progress import Progress
from pawl.report.summary import closing_lines, summarise
from pawl.workspace.places import find_root, state_dir

COLOURS = ["1b1e24", "ff8e85", "62cb8c", "e8b65a", "85aeff", "d2a8ff", "6fd0dc", "e6e8ec"]  # black to white, as in ANSI
RGB = [(red, green, blue) for red, green, blue in map(bytes.fromhex, COLOURS)]
# rich's own frame fetches a font.
FRAME = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font: {char_height}px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g>
</svg>
"""
FOLDERS = r"(?<![^\s\"'`(\[=:,])(?<!\w:(?=//))(?:/[^\s/\"'`]+)+/"  # of an absolute path, but not of an address


def without_paths(text: str, root: Path) -> str:
    text = text.replace(f"{root}/", "").replace(str(root), ".").replace(f"{Path.home()}/", "~/")
    return re.sub(FOLDERS, "…/", text)


def draw(root: Path) -> str:
    if not (journal := next(journals_of(state_dir(root), "run"), None)):
        raise PawlError(f"{root} has no run to draw.", "Run `make agent` there first.")
    progress = Progress(root)
    console = Console(file=io.StringIO(), record=True, width=100, height=40, markup=False, highlight=False, emoji=False)
    console.print(Text.assemble(("$ ", "dim"), ("make agent", "bold")))
    last_step = journal.last(ToolCalled) or journal.last(ModelCalled)
    for event in journal.events:
        # Paths go before the layout, which may cut one in two.
        vars(event).update({key: without_paths(text, root) for key, text in vars(event).items() if type(text) is str})
        if line := news(progress, event):
            console.print(line)
        if event is last_step:
            console.print(picture(progress, console.size, event.time))
            console.line()
            console.rule(Text("a moment later", "dim"), characters="┄", style="dim")
    features = FeatureList(root / cached_settings(root)[0]["feature_list"]).in_order()
    closing = "\n".join(["", *closing_lines(summarise(journal, features))])
    console.print(without_paths(for_terminal(closing), root))
    return console.export_svg(title="", theme=TerminalTheme(RGB[0], RGB[-1], RGB), code_format=FRAME, unique_id="pawl")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    try:
        arguments.output.write_text(draw(find_root(arguments.repository)), "utf-8")
    except (PawlError, OSError) as error:
        sys.exit(str(error))
