import click

from pawl.cli.output import json_option, show, show_json
from pawl.workspace.places import find_root


@click.command("questions")
@json_option
def command(as_json: bool) -> None:
    """Show what the waiting features have asked."""
    from pawl.kit.settings_cache import cached_settings
    from pawl.report.board import answer_command
    from pawl.session.answers import answered_list

    root = find_root()
    features = answered_list(root, cached_settings(root)[0]["feature_list"]).in_order()
    asked = [(feature, feature.question) for feature in features if feature.question]
    if as_json:
        rows = [{"feature": each.id, "question": it.text, "options": it.options} for each, it in asked]
        return show_json({"questions": rows})
    blocks = [
        f"{feature.id}  {feature.title}\n{question.with_options()}\nAnswer with: {answer_command(feature.id)}"
        for feature, question in asked
    ]
    return show("\n\n".join(blocks) or "No feature is waiting for an answer.")
