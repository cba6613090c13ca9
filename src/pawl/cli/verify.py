import sys
import textwrap

import click

from pawl.cli.output import json_option, show, show_json
from pawl.workspace.places import find_root


@click.command("verify")
@click.option("--fresh", is_flag=True, help="Prove what is committed, in a new checkout without your ignored files.")
@click.option("--reopen", is_flag=True, help="Mark the features that fail as pending.")
@click.option("--commits", is_flag=True, help="Put each feature's commit through the stages that it names.")
@json_option
def command(fresh: bool, reopen: bool, commits: bool, as_json: bool) -> None:
    """Prove again what is marked done; exit 1 on a lie."""
    from pawl.commands.verify import verify
    from pawl.commands.verify_commits import verify_commits
    from pawl.core.redact import redact_json

    if commits and (fresh or reopen):
        raise click.UsageError("--commits checks the history. Leave out --fresh and --reopen, which concern the tree.")
    findings = verify_commits(find_root()) if commits else verify(find_root(), fresh, reopen)
    failed = sum(finding.result == "fails" for finding in findings)
    if as_json:
        show_json(redact_json({"features": [finding._asdict() for finding in findings]}))
    else:
        for finding in findings:
            show(f"{finding.result:<9} {finding.id}\n{textwrap.indent(finding.reason, ' ' * 10)}".rstrip())
        counts = f"{len(findings)} marked done, {failed} failing"
        if not failed:
            show(f"{counts}.")
        elif reopen:
            show(f"{counts}, now reopened. `make agent` builds them again.")
        elif commits:
            show(f"{counts}. `pawl reject ID REASON` reopens one.")
        else:
            show(f"{counts}. `pawl verify --reopen` reopens them.")
    sys.exit(1 if failed else 0)
