"""Judges thresholds on the items that were held out of the fit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tamis.core.pipeline import Pipeline
from tamis.core.prepare import Prepared
from tamis.core.route import SCORE_DIGITS, Route, calibrate
from tamis.replay.analysis.answers import Answers
from tamis.replay.analysis.figures import Evaluation
from tamis.replay.analysis.names import FIGURES
from tamis.replay.calibration.collect import Collected
from tamis.replay.calibration.targets import Target
from tamis.stats.arrays import Flags, Integers
from tamis.stats.bootstrap import Estimate
from tamis.stats.fitting import band_of

_SHOWN = (
    "false_positive_rate",
    "true_positive_rate",
    "kept_accuracy",
    "decided",
    "review_share",
    "reviews_per_day",
    "ece",
)


class Check(NamedTuple):
    figure: str
    title: str
    before: Estimate
    after: Estimate
    target: float | None

    @property
    def verdict(self) -> str:
        if self.target is None:
            return ""
        if self.after.value is None or self.after.low is None or self.after.high is None:
            return "not measured"
        is_floor = FIGURES[self.figure].better == "higher"
        if self.after.value >= self.target if is_floor else self.after.value <= self.target:
            return "met"
        return "within the interval" if self.after.low <= self.target <= self.after.high else "missed"


def answers_of(route: Route, pipeline: Pipeline, collected: Collected) -> Answers:
    """What the worker would publish, by its own rule. Of a text's words, that rule needs only the count."""
    facts = collected.facts
    answers, languages = Answers(route.task, facts.classes[route.task], pipeline), facts.language.names
    scores = calibrate(route.head, collected.logits[route.task].astype(np.float32)).round(SCORE_DIGITS)
    texts = (
        Prepared("", [], [""] * words, languages[language] or None)
        for words, language in zip(facts.words.tolist(), facts.language.codes, strict=True)
    )
    for result in route.results(scores, texts):
        answers.append(result)
    return answers


def checks(
    before: Evaluation,
    after: Evaluation,
    held_out: Flags,
    target: Target,
    words: Integers,
    starts: Sequence[int],
) -> Iterator[Check]:
    targets = {
        "false_positive_rate": target.false_positive_rate,
        "kept_accuracy": target.accuracy,
        "review_share": target.review_share,
    }
    old, new = (side.measure(held_out).figures for side in (before, after))
    # Reviews a day on the held-out part alone would understate the load.
    for figures in (old, new):
        if after.items_per_day and "review_share" in figures:
            figures["reviews_per_day"] = Estimate(figures["review_share"].draws * after.items_per_day)
    undefined = Estimate(np.array([np.nan]))
    has_classes = new.get("auroc", undefined).value is not None
    for name in _SHOWN:
        is_telling = new.get(name, undefined).value is not None and (name != "ece" or has_classes)
        if is_telling or targets.get(name):
            yield Check(
                name,
                FIGURES[name].title,
                old.get(name, undefined),
                new.get(name, undefined),
                targets.get(name),
            )
        if name == "false_positive_rate" and targets[name] and len(starts) > 1:
            for band, start in enumerate(starts):
                chosen = held_out & (band_of(words, starts) == band)
                was, now = (side.measure(chosen).figures.get(name, undefined) for side in (before, after))
                yield Check(name, f"  from {start} words", was, now, targets[name])
