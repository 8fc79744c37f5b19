"""Fits a task's n-gram weight, temperature and thresholds on held-out data, with the int8 model itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product, starmap
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from tamis.core.bundle import Head
from tamis.core.engine import Windows
from tamis.core.lexical import split_words
from tamis.core.route import SCORE_DIGITS, calibrate, pool
from tamis.core.thresholds import Band
from tamis.engines import ngrams
from tamis.engines.encoder import EncoderRuntime
from tamis.errors import TamisError
from tamis.stats.fitting import band_of, fit_temperature, threshold_for_budget, thresholds_by_band
from tamis.stats.measures import score_bins
from tamis.training.recipe import People
from tamis.training.sampling import Corpus

AUTHORSHIP_MIN_WORDS = 20
_NGRAM_WEIGHTS = (0.0, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0, 1.5)
_LENGTH_POWERS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)
_CONFIDENCE = 0.9


@dataclass(frozen=True)
class HeldOut:
    """Texts scored by the encoder and, apart, by the newly fitted n-grams."""

    windows: Windows
    added: NDArray[np.float32]
    gold: NDArray[np.int64]
    words: NDArray[np.int64]
    weights: NDArray[np.float64]

    def logits(self, head: Head, ngram_weight: float) -> NDArray[np.float32]:
        return pool(head, self.windows.logits + np.float32(ngram_weight) * self.added, self.windows)

    def scores(self, head: Head, ngram_weight: float) -> NDArray[np.float64]:
        return calibrate(head, self.logits(head, ngram_weight))


def score_held_out(
    corpora: Sequence[Corpus], task: str, runtime: EncoderRuntime, columns: slice, table: NDArray[np.float16]
) -> HeldOut:
    fewest_words = AUTHORSHIP_MIN_WORDS if task == "authorship" else 0
    rows = [
        (example.text, example.gold, words, weight / len(examples) ** 0.5)
        for examples, weight in corpora
        for example in examples
        if (words := len(split_words(example.text))) >= fewest_words
    ]
    if not rows:
        raise TamisError(
            f"{task} is calibrated on texts of {fewest_words} words or more, and none is held out"
        )
    texts, gold, lengths, weights = (list(column) for column in zip(*rows, strict=True))
    if task == "authorship":
        # No corpus tells how common machine text is on a site, so the fit assumes even odds.
        weights = weights / np.bincount(gold, weights)[gold]
    cut = runtime.cutter.cut(texts)
    return HeldOut(
        cut.scored(runtime.run(texts).logits[:, columns]),
        ngrams.logits(table, cut.ids),
        np.array(gold),
        np.array(lengths),
        np.array(weights),
    )


def fit_blend(head: Head, dev: HeldOut, by_length: bool) -> tuple[Head, float]:
    """The n-gram weight, the power of length and the temperature that together give the lowest log loss."""

    def attempt(ngram_weight: float, power: float) -> tuple[float, Head, float]:
        trial = head.model_copy(update={"bias": None, "length_power": power})
        temperature = fit_temperature(dev.logits(trial, ngram_weight), dev.gold, dev.weights)
        trial = trial.model_copy(update={"temperature": temperature})
        right = dev.scores(trial, ngram_weight)[np.arange(len(dev.gold)), dev.gold]
        return float(-(np.log(right + 1e-12) * dev.weights).sum()), trial, ngram_weight

    choices = product(_NGRAM_WEIGHTS, _LENGTH_POWERS if by_length else [head.length_power])
    _, fitted, ngram_weight = min(starmap(attempt, choices), key=itemgetter(0))
    return fitted, ngram_weight


def reference(head: Head, scores: NDArray[np.float64]) -> dict[str, list[float]]:
    return {
        name: (np.bincount(score_bins(column), minlength=10) / len(column)).round(5).tolist()
        for name, column in zip(head.classes, scores.T, strict=True)
    }


def fit_confidence(head: Head, scores: NDArray[np.float64], unsure_share: float) -> Head:
    needed = _as_published(threshold_for_budget(scores.max(axis=1), unsure_share))
    return head.model_copy(update={"thresholds": [Band(decide=dict.fromkeys(head.classes, needed))]})


def fit_authorship(
    head: Head,
    ngram_weight: float,
    people: Sequence[tuple[People, HeldOut]],
    traffic: HeldOut,
    unsure_share: float,
) -> Head:
    """`human` spends the review budget, and `machine` keeps to every group's false-positive rate."""
    accusing = _accusing(head, ngram_weight, people)
    scores = traffic.scores(head, ngram_weight)
    accused = scores[:, 1] >= np.array(list(accusing.values()))[band_of(traffic.words, list(accusing))]
    human = threshold_for_budget(np.where(accused, 1.0, scores[:, 0]), unsure_share)
    if 0 < human < 0.5:
        # Even odds would overrun the budget. Lower them until no label `human` leans to `machine`.
        head = head.model_copy(update={"bias": [0.0, round(math.log(human / (1 - human)), SCORE_DIGITS)]})
        human, accusing = 0.5, _accusing(head, ngram_weight, people)
    bands = [
        Band(
            min_words=start, decide={"human": _as_published(human)} | ({"machine": need} if need <= 1 else {})
        )
        for start, need in accusing.items()
    ]
    return head.model_copy(update={"thresholds": bands})


def _as_published(score: float) -> float:
    """Rounded any other way, a threshold could lie just above the scores that it was fitted to let pass."""
    return float(np.round(score, SCORE_DIGITS))


def _accusing(head: Head, ngram_weight: float, people: Sequence[tuple[People, HeldOut]]) -> dict[int, float]:
    """From each length on, the strictest threshold that any group needs: infinite if one is too small."""
    fitted = []
    for group, texts in people:
        human = texts.gold == 0
        scores = texts.scores(head, ngram_weight)[human, 1]
        fitted.append(thresholds_by_band(scores, texts.words[human], group.bands, group.rate, _CONFIDENCE))
    accusing = {}
    for start in sorted({0, *(start for thresholds in fitted for start in thresholds)}):
        needs = [thresholds[max(edge for edge in thresholds if edge <= start)] for thresholds in fitted]
        accusing[start] = max(0.5, max((need or math.inf for need in needs), default=math.inf))
    return accusing
