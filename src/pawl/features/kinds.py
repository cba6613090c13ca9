"""What each `kind` of feature asks of its work."""

from typing import NamedTuple


class Kind(NamedTuple):
    prompt: str  # the builder's
    needs_red: bool = False  # tests come first, and must be seen to fail
    needs_evidence: bool = True  # without this, it is enough that something changes and nothing breaks
    sets_up: bool = False  # it may write the tests' configuration, and leave stubs

    @property
    def may_edit_tests(self) -> bool:
        """Whether its builder writes its tests too."""
        return not self.needs_red


KINDS = {
    "feature": Kind("build", needs_red=True),
    "change": Kind("change", needs_evidence=False),
    "setup": Kind("setup", sets_up=True),
}
