"""From a model's logits to a task's outcome: decided, unsure or not assessable."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tamis.core.bundle import Bundle, Head
from tamis.core.engine import Windows
from tamis.core.pipeline import TaskPolicy
from tamis.core.prepare import Prepared
from tamis.core.records import Reason, TaskResult
from tamis.core.thresholds import decide
from tamis.errors import TamisError

SCORE_DIGITS = 6
# In characters. Length counts for nothing below the first, and for no more beyond the second.
_SHORT, _LONG = 150, 1_200


def pool(head: Head, logits: NDArray[np.float32], windows: Windows) -> NDArray[np.float32]:
    """One row of this head's logits for each text."""
    pooled = _over_windows(head, logits, windows)
    if not head.length_power:
        return pooled
    # A mean over more words lies nearer to zero, although it has more evidence behind it.
    characters = windows.spans[windows.counts.cumsum() - 1, 1:]
    growth: NDArray[np.float64] = (characters.clip(_SHORT, _LONG) / _SHORT) ** head.length_power
    return pooled * growth.astype(np.float32)


def _over_windows(head: Head, logits: NDArray[np.float32], windows: Windows) -> NDArray[np.float32]:
    if len(logits) == len(windows.counts):
        return logits
    if head.pooling == "mean":
        return (np.add.reduceat(logits, windows.starts) / windows.counts[:, None]).astype(np.float32)
    lean = logits[:, -1] - logits[:, :-1].max(axis=1)
    texts = np.repeat(np.arange(len(windows.counts)), windows.counts)
    return logits[np.lexsort((-lean, texts))[windows.starts]]


def calibrate(head: Head, logits: NDArray[np.float32]) -> NDArray[np.float64]:
    scaled = logits.astype(np.float64) / head.temperature + np.asarray(head.bias or 0.0)
    weights = np.exp(scaled - scaled.max(axis=1, keepdims=True))
    scores: NDArray[np.float64] = weights / weights.sum(axis=1, keepdims=True)
    return scores


@dataclass(frozen=True)
class Route:
    """One task answered by one bundle. `head` holds the calibration in force."""

    task: str
    bundle: Bundle
    head: Head
    policy: TaskPolicy

    @classmethod
    def of(cls, task: str, bundle: Bundle, policy: TaskPolicy) -> Self:
        head = bundle.manifest.heads.get(task)
        if head is None:
            raise TamisError(f"tasks.{task}: {bundle.title} answers only {', '.join(bundle.manifest.heads)}")
        if policy.fitted_for not in (None, bundle.digest):
            raise TamisError(
                f"tasks.{task}.fitted_for: the thresholds were fitted for model {policy.fitted_for}, not for "
                f"{bundle.digest}. Run `tamis calibrate` again, or remove them to use the model's own."
            )
        bands = policy.thresholds or head.thresholds
        if unknown := {name for band in bands for name in band.decide} - set(head.classes):
            raise TamisError(
                f"tasks.{task}.thresholds: {min(unknown)} is not one of {', '.join(head.classes)}"
            )
        in_force = {"temperature": policy.temperature or head.temperature, "thresholds": bands}
        return cls(task, bundle, head.model_copy(update=in_force), policy)

    def logits(self, windows: Windows) -> NDArray[np.float32]:
        """[texts, classes], before calibration."""
        return pool(self.head, windows.logits[:, self.bundle.columns[self.task]], windows)

    def scores(self, windows: Windows) -> NDArray[np.float64]:
        """[texts, classes]"""
        return calibrate(self.head, self.logits(windows)).round(SCORE_DIGITS)

    def window_scores(self, windows: Windows) -> NDArray[np.float64]:
        """[windows, classes]"""
        return calibrate(self.head, windows.logits[:, self.bundle.columns[self.task]])

    def results(self, rows: NDArray[np.float64], texts: Iterable[Prepared]) -> Iterator[TaskResult]:
        classes, bands, languages = self.head.classes, self.head.thresholds, self.bundle.manifest.languages
        min_words = self.policy.min_words
        for row, text in zip(rows.tolist(), texts, strict=True):
            scores = dict(zip(classes, row, strict=True))
            reason: Reason
            if text.language is not None and text.language not in languages:
                reason = "unsupported_language"
            elif len(text.words) < min_words:
                reason = "too_short"
            elif (label := decide(scores, len(text.words), bands)) is None:
                reason = "low_confidence"
            else:
                yield TaskResult(label, scores[label], scores, False, None, None)
                continue
            waits = reason == "low_confidence" and self.policy.queue
            yield TaskResult(None, max(row), scores, True, reason, "waiting" if waits else None)
