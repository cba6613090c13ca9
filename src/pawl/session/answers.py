"""The user's answers. Each waits in the inbox until a run has put it in the list."""

from collections.abc import Iterable
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.features.current import current_list
from pawl.features.feature import Feature
from pawl.features.feature_list import FeatureList
from pawl.features.feedback import checked_words
from pawl.features.question import Question, questions_note
from pawl.session import inbox


def post_answer(root: Path, feature: Feature, typed: str) -> Question:
    """Until a run has taken an answer, another replaces it."""
    inbox.require_user()
    if not feature.question:
        raise PawlError(f"{feature.id} is not waiting for an answer.", "`pawl questions` lists those that are.")
    answered = feature.question.with_answer(checked_words(typed, "answer"))
    inbox.post(root, "answer", answered.answer, feature.id, question=answered.text)
    return answered


def apply_answers(listed: FeatureList, items: Iterable[inbox.Item]) -> list[Feature]:
    """Returns the features that got one. An item whose question is no longer open changes nothing."""
    latest = {(item.feature, item.details["question"]): item.text for item in items}
    answered = []
    for feature in listed.features:
        if (question := feature.question) and (answer := latest.get((feature.id, question.text))):
            listed.update(feature.id, notes=questions_note([*feature.answers, question._replace(answer=answer)]))
            answered.append(listed.get(feature.id))
    return answered


def answered_list(root: Path, name: str) -> FeatureList:
    """The current list, as it will be once a run has taken the answers."""
    items = inbox.waiting(root, "answer")  # first: a run puts an answer in the list before it removes the item
    listed = current_list(root, name).copy()
    apply_answers(listed, items)
    return listed
