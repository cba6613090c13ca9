import sys

import click

from pawl.cli.output import json_option, show, show_json
from pawl.workspace.places import find_root


@click.command("doctor")
@json_option
def command(as_json: bool) -> None:
    """Check the set-up, with a fix for each problem."""
    from pawl.commands.doctor import examine
    from pawl.core.redact import redact_json

    findings = []
    for finding in examine(find_root()):
        findings.append(finding)
        if not as_json:
            lines = "\n".join(filter(None, [finding.detail, finding.fix])).replace("\n", "\n" + " " * 20)
            show(f"{finding.result:<8} {finding.check:<10} {lines}".rstrip())
    has_problem = any(finding.result == "problem" for finding in findings)
    if as_json:
        show_json(redact_json({"checks": [finding._asdict() for finding in findings]}))
    else:
        show("Mend each problem, and run `pawl doctor` again." if has_problem else "Ready for `make agent`.")
    sys.exit(2 if has_problem else 0)
