"""Shell completion. A completer loads no kit code, and stays silent where something is amiss."""

from collections.abc import Callable, Iterable
from pathlib import Path

import click

from pawl.core.errors import PawlError
from pawl.workspace.places import find_root, state_dir

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script for tab completion.

    In ~/.bashrc: `eval "$(pawl completion bash)"`, and likewise for zsh. For fish: `pawl completion fish | source`.
    """
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    kind = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    click.echo(kind(context.find_root().command, {}, "pawl", "_PAWL_COMPLETE").source())


def _completer(names: Callable[[Path], Iterable[str]]) -> Completer:
    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        import shlex

        try:  # bash puts a word on the line as it is, so one that would need quotes is not offered
            return [name for name in names(find_root()) if name.startswith(typed) and shlex.quote(name) == name]
        except (PawlError, OSError):
            return []

    return complete


@_completer
def feature_ids(root: Path) -> Iterable[str]:
    from pawl.features.feature_list import FeatureList
    from pawl.kit.settings_cache import cached_settings

    return [feature.id for feature in FeatureList(root / cached_settings(root)[0]["feature_list"]).features]


@_completer
def run_ids(root: Path) -> Iterable[str]:
    return sorted(path.stem for path in (state_dir(root) / "runs").glob("*.jsonl"))


def _files_in(folder: str, root: Path) -> Iterable[str]:
    from pawl.kit.settings_cache import cached_settings

    return sorted({path.stem for layer in cached_settings(root)[1] for path in (layer / folder).glob("[!_]*.py")})


tool_names = _completer(lambda root: _files_in("tools", root))
hook_names = _completer(lambda root: _files_in("hooks", root))
