import click

from pawl.cli.completion import feature_ids
from pawl.cli.output import show
from pawl.workspace.places import find_root


@click.command("answer", context_settings={"ignore_unknown_options": True})  # an answer may be `-1` or `--force`
@click.argument("id", shell_complete=feature_ids)
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
def command(id: str, words: tuple[str, ...]) -> None:
    """Answer a feature's question, in words or with an option's number."""
    from pawl.features.current import current_list
    from pawl.kit.settings_cache import cached_settings
    from pawl.session.answers import post_answer
    from pawl.workspace.lock import is_run_going

    root = find_root()
    feature = current_list(root, cached_settings(root)[0]["feature_list"]).get(id)
    answered = post_answer(root, feature, " ".join(words))
    then = "The run takes it up; `pawl status` shows when." if is_run_going(root) else "Go on with `make agent`."
    show(f"{id}: {answered.answer}\n{then}")
