from pathlib import Path

import click

from pawl.cli.completion import run_ids
from pawl.cli.output import show, write_page
from pawl.workspace.places import find_root, state_dir


@click.command("report")
@click.argument("run", required=False, shell_complete=run_ids)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="Write it here; `-` prints it. By default the page goes in the git directory, and Markdown is printed.",
)
@click.option("--markdown", is_flag=True, help="The body of a pull request instead; so is a FILE that ends in .md.")
@click.option("--open", "launch", is_flag=True, help="Open the file once it is written.")
def command(run: str | None, output: Path | None, markdown: bool, launch: bool) -> None:
    """Write up a run, by default the newest, as one HTML file."""
    from pawl.core.journal import find_journal
    from pawl.report.page.gather import gather
    from pawl.report.page.render import as_html, as_markdown

    root = find_root()
    report = gather(root, find_journal(state_dir(root), run))
    markdown = markdown or bool(output and output.suffix.lower() == ".md")
    content = (as_markdown if markdown else as_html)(report)
    if output == Path("-") or (markdown and not output):
        click.echo(content.encode())
    else:
        show(str(write_page(output or state_dir(root) / "report.html", content, launch)))
