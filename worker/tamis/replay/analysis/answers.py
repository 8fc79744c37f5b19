"""What one pipeline said about each item, for one task."""

from array import array
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tamis.core.pipeline import Pipeline
from tamis.core.records import TaskResult
from tamis.stats.arrays import Flags, Floats, Integers

ABSTENTIONS = ("low_confidence", "too_short", "unsupported_language")


class Answers:
    """An outcome is the number of the class that was published or, after those, of the abstention."""

    def __init__(self, task: str, classes: Sequence[str], pipeline: Pipeline) -> None:
        self.task = task
        self.classes = list(classes)
        self.outcome_names = [*classes, *ABSTENTIONS]
        self.queue = pipeline.tasks[task].queue
        self.audit_share = pipeline.review.queues[self.queue].audit_share if self.queue else 0.0
        self._numbers: dict[str | None, int] = {
            name: number for number, name in enumerate(self.outcome_names)
        }
        self._scores = array("d")
        self._outcomes = array("h")

    def append(self, result: TaskResult) -> None:
        scores = result.scores
        self._scores.fromlist([scores.get(name, 0.0) for name in self.classes])
        self._outcomes.append(self._numbers[result.label or result.reason])

    @cached_property
    def scores(self) -> Floats:
        return np.frombuffer(self._scores).reshape(-1, len(self.classes))

    @cached_property
    def outcome(self) -> Integers:
        return np.array(self._outcomes, dtype=int)

    @cached_property
    def top(self) -> Integers:
        """The class with the highest score, whether or not it was published."""
        top: Integers = self.scores.argmax(axis=1)
        return top

    @cached_property
    def confidence(self) -> Floats:
        confidence: Floats = self.scores.max(axis=1)
        return confidence

    @cached_property
    def decided(self) -> Flags:
        return self.outcome < len(self.classes)

    @cached_property
    def assessable(self) -> Flags:
        return self.outcome <= len(self.classes)
