"""A checkout in which work on one commit is tested."""

from collections.abc import Sequence

from pawl.features.feature import Feature
from pawl.kit.load import Kit
from pawl.proof.baseline import Baseline
from pawl.proof.evidence import EvidenceRunner
from pawl.workspace.checkout import Checkout

SLOW_SUITE = 20  # seconds; from here on, other work is done meanwhile


class Bench:
    """The checkout must hold `base`, whose baseline is measured if it is not known. `listed` is the whole list."""

    def __init__(
        self, kit: Kit, checkout: Checkout, listed: Sequence[Feature], base: str, recheck: bool = False
    ) -> None:
        self.kit, self.checkout, self.listed, self.base = kit, checkout, listed, base
        self.baseline = Baseline(checkout, self.runner(), base)
        if recheck:
            self.baseline.forget_if_stale()
        self.before = self.baseline.survey()
        self._clean = ""  # the tree that the checkout holds, while nothing has run in it

    @property
    def is_slow(self) -> bool:
        return self.before.seconds >= SLOW_SUITE

    def runner(self, *changed: Feature) -> EvidenceRunner:
        """Over the list as it is, or as it would be with these features `changed`."""
        own = {feature.id: feature for feature in changed}
        listed = [own.get(each.id, each) for each in self.listed]
        return EvidenceRunner(self.checkout.root, self.checkout.settings, listed)

    def reset_to(self, tree: str) -> list[str]:
        """Returns the untracked paths that were removed."""
        removed = [] if self._clean == tree else self.checkout.reset_to(self.base, tree)
        self._clean = tree
        return removed

    def touched(self) -> None:
        """Something may have written to the checkout, so the next reset is a real one."""
        self._clean = ""
