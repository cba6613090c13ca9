import sys

import click

from pawl.cli.output import json_option, show, show_json
from pawl.workspace.places import find_root


@click.command("smoke")
@click.option("--model", metavar="NAME", help="Use this model.")
@click.option("--max-cost", type=float, default=0.5, show_default=True, metavar="USD", help="The ceiling.")
@json_option
def command(model: str | None, max_cost: float, as_json: bool) -> None:
    """Check what Pawl assumes of your model service, with a few paid calls."""
    from pawl.commands.smoke import DIFFERS, open_smoke
    from pawl.core.redact import redact_json

    findings = []
    with open_smoke(find_root(), model, max_cost) as smoke:
        for finding in smoke.findings():
            findings.append(finding)
            if not as_json:
                show(f"{finding.result:<18} {finding.check:<15} {' '.join(finding.detail.split())}")
        spent = smoke.account.ledger.spent
    if as_json:
        show_json(redact_json({"checks": [finding._asdict() for finding in findings], "cost_usd": float(spent)}))
    else:
        show(f"Spent ${spent:.4f} of ${max_cost:.2f}.")
    sys.exit(int(any(finding.result == DIFFERS for finding in findings)))
