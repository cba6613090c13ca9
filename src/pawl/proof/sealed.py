"""Running held-out tests so that nothing of them is left for a builder: no git object, cache or build output."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pawl.core.settings import Settings
from pawl.core.text import write_atomic
from pawl.proof.evidence import EvidenceRunner
from pawl.proof.results import Results
from pawl.workspace.checkout import Checkout
from pawl.workspace.sandbox.policy import StandIn
from pawl.workspace.seeds import BUILD_OUTPUT
from pawl.workspace.shell import can_mount
from pawl.workspace.untracked import BUILD_MANIFESTS, delete


def sealed_settings(checkout: Checkout) -> Settings:
    """Each folder that outlasts a reset is read-only, or has a stand-in beside the checkout, which is hidden."""
    private, top, settings = checkout.folder / "held-out", checkout.top.root, checkout.settings
    whole = [path for path in checkout.record.whole if (top / path).exists() and not (top / path).is_symlink()]
    manifests = [Path(path) for path in checkout.top.paths("ls-files") if Path(path).name in BUILD_MANIFESTS]
    built = {str(path.with_name("target")) for path in manifests}
    built |= {path for path in whole if Path(path).name in BUILD_OUTPUT and (top / path).is_dir()}
    layout: dict[Path, Any] = {top / path: "read" for path in whole if path not in built}
    for path in built if can_mount(settings.sandbox) else ():
        if not (stand_in := private / "built" / path.replace("/", "%2F")).exists():
            stand_in.mkdir(parents=True)
            if path in whole:  # init.sh made it, so the tests may need what it holds
                shutil.copytree(top / path, stand_in, symlinks=True, dirs_exist_ok=True)
        if (top / path).is_symlink():
            delete(top / path)
        layout[top / path] = StandIn(stand_in)
    layout = {**settings.sandbox.layout, **layout}
    return Settings(settings.values, settings.sandbox._replace(layout=layout, private=private / "caches"))


def lay_over(root: Path, files: Mapping[str, str]) -> None:
    """Write plain files, whatever is in their place. A link there could lead to where a builder can look."""
    for path, text in files.items():
        for folder in reversed(Path(path).parents[:-1]):
            if (root / folder).is_symlink() or (root / folder).is_file():
                delete(root / folder)
        delete(root / path)
        write_atomic(root / path, as_bytes(text))


@contextmanager
def laid_over(checkout: Checkout, files: Mapping[str, str]) -> Iterator[Settings]:
    """Lay `files` over the tree that the checkout holds, for a while. Gives the settings to run them with."""
    head, tree = checkout.record.head, checkout.record.tree
    checkout.reset_to(head, tree)
    try:
        lay_over(checkout.root, files)
        settings = sealed_settings(checkout)
        if checkout.compiler.commands and any(map(checkout.compiler.reads, files)):
            with (runner := EvidenceRunner(checkout.root, settings)).shell() as shell:
                for command in checkout.compiler.commands:
                    shell.run(command, runner.suite.timeout)
        yield settings
    finally:
        checkout.reset_to(head, tree)


def run_sealed(checkout: Checkout, files: Mapping[str, str], tests: Sequence[str]) -> Results:
    with laid_over(checkout, files) as settings, (runner := EvidenceRunner(checkout.root, settings)).shell() as shell:
        return runner.run(shell, tests)


def as_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
