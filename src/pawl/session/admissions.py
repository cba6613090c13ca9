"""What an agent says that it left undone or had to guess, as flags."""

import re
from collections.abc import Iterable

from pawl.core.hooks import Flag
from pawl.session.assignment import Claim

AUTHORS = {"plan": "The planner", "tests": "The test writer", "held_out": "The writer of the held-out tests"}
NOTHING = re.compile(r"\W*(none|nothing|n/?a|no assumptions?( made)?)?\W*", re.IGNORECASE)
QUOTED = re.compile(r"```.*?```|`[^`\n]*`|\"[^\"\n]*\"", re.DOTALL)
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
# Only wordings that speak of the work itself. "Rejects incomplete rows" describes a feature.
UNFINISHED = re.compile(
    r"""(?-i:\bNOT\ (DONE|IMPLEMENTED|FINISHED)\b | ^\W*(TODO|WIP):)
      | ^\W*(not\ (done|implemented|finished)|incomplete|unfinished|partly(\ done)?)\s*([:.,;]|$)
      | \b(is|are|remains?)(\ still)?\ (not\ (yet\ |fully\ )?(implemented|finished)|unimplemented|unfinished)\b
      | \b(isn't|aren't)\ (yet\ |fully\ )?(implemented|finished)\b
      | \b(only\ )?(partly|partially)\ (done|implemented)\b
      | \b(work|implementation|feature)\ is\ (still\ )?(incomplete|not\ (done|complete))\b
      | \b(did|could|have)(\ not|n't)\ (yet\ )?(implement|finish)(ed)?\b
      | \b(I|we)\ (was\ |were\ )?(unable|not\ able|failed)\ to\ (implement|finish|complete|fix)\b
      | \b(left|remains?|is\ still)\ (\w+\ ){0,4}(as\ )?an?\ (stub|todo|placeholder)\b
      | \bstill\ needs?\ to\ be\ (done|implemented|written)\b""",
    re.IGNORECASE | re.VERBOSE,
)


def admissions(claim: Claim, role: str) -> list[Flag]:
    """A test writer's summary rightly says that the feature is missing, so only a builder's is searched."""
    author = AUTHORS.get(role, "The agent")
    unmet = [Flag("incomplete", f"{author} left undone: {item}") for item in _said(claim.unmet)]
    if not unmet and (role == "build" or claim.no_test) and (sentence := unfinished(claim.summary)):
        unmet = [Flag("incomplete", f"The summary says that the work is unfinished: {sentence}")]
    return [*unmet, *assumed(claim.assumptions, role)]


def assumed(assumptions: Iterable[str], role: str) -> list[Flag]:
    return [Flag("assumed", f"{AUTHORS.get(role, 'The agent')} assumed: {item}") for item in _said(assumptions)]


def unfinished(summary: str) -> str | None:
    """The first sentence that admits to unfinished work, outside code and quotations."""
    sentences = SENTENCE_END.split(re.sub(r"(?s)```.*?```", "", summary))
    return next((each.strip() for each in sentences if UNFINISHED.search(QUOTED.sub("it", each))), None)


def _said(items: Iterable[str]) -> list[str]:
    """Models fill a list with "None" when they have nothing to say."""
    return [" ".join(item.split()) for item in items if not NOTHING.fullmatch(item)]
