"""Fits the temperature and the thresholds that `tamis.core.route` applies."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import optimize, special, stats

from tamis.core.route import SCORE_DIGITS
from tamis.stats.arrays import Flags, Floats, Integers

CONFIDENCE = 0.95
_LOG_TEMPERATURES = (math.log(0.1), math.log(20))


def fit_temperature(
    logits: Floats, gold: Integers, weights: Floats | None = None, bias: Sequence[float] | None = None
) -> float:
    """The likeliest temperature, with `bias` held fixed. `gold` holds column numbers of `logits`."""
    fixed, targets = np.asarray(bias or 0.0), _doubted(gold, logits.shape[1])

    def log_loss(log_temperature: float) -> float:
        scaled = logits.astype(np.float64) / math.exp(log_temperature) + fixed
        losses = -(special.log_softmax(scaled, axis=1) * targets).sum(axis=1)
        return float(np.average(losses, weights=weights))

    best = optimize.minimize_scalar(log_loss, bounds=_LOG_TEMPERATURES, method="bounded")
    return round(math.exp(best.x), 4)


def _doubted(gold: Integers, classes: int) -> Floats:
    """Platt's targets: n examples of a class vouch for a score of (n + 1) / (n + 2), and no more.

    A few that the model separates perfectly would otherwise drive every score to 0 or 1.
    """
    doubt = 1 / (np.bincount(gold)[gold, None] + 2)
    return np.where(np.arange(classes) == gold[:, None], 1 - doubt, doubt / (classes - 1))


def negatives_needed(rate: float, confidence: float = CONFIDENCE) -> int:
    """The fewest negatives that can vouch for a false-positive rate: 299 for 1% at 95%."""
    return math.ceil(math.log(1 - confidence) / math.log(1 - rate))


def threshold_for_rate(negatives: Floats, rate: float, confidence: float = CONFIDENCE) -> float | None:
    """The lowest threshold that, with this confidence, at most `rate` of future negatives reach.

    An order statistic, so it holds for any distribution of scores (Tong, Feng and Li, 2018). None where
    there are too few negatives, or where too many of them score 1.
    """
    count = len(negatives)
    allowed = int((stats.binom.cdf(np.arange(count), count, rate) <= 1 - confidence).sum()) - 1
    if allowed < 0:
        return None
    return just_above(float(np.sort(negatives)[-1 - allowed]))


def just_above(score: float) -> float | None:
    """The lowest threshold that this score, as published, does not reach."""
    threshold = round(round(score, SCORE_DIGITS) + 10.0**-SCORE_DIGITS, SCORE_DIGITS)
    return threshold if threshold <= 1 else None


def band_of(words: Integers, starts: Sequence[int]) -> Integers:
    """The number of each text's band, given each band's `min_words`."""
    return np.searchsorted(starts, words, side="right") - 1


def merge_thin_bands(words: Integers, starts: Sequence[int], needed: int) -> list[int]:
    """The starts that are left when each band with fewer than `needed` texts has joined a neighbour."""
    kept = [0]
    for start in starts:
        below, above = ((words >= kept[-1]) & (words < start)).sum(), (words >= start).sum()
        if below >= needed and above >= needed:
            kept.append(start)
    return kept


def thresholds_by_band(
    negatives: Floats, words: Integers, starts: Sequence[int], rate: float, confidence: float = CONFIDENCE
) -> dict[int, float | None]:
    """`threshold_for_rate` under each band's `min_words`, after merging bands that have too few texts."""
    merged = merge_thin_bands(words, starts, negatives_needed(rate, confidence))
    bands = band_of(words, merged)
    return {
        start: threshold_for_rate(negatives[bands == band], rate, confidence)
        for band, start in enumerate(merged)
    }


def threshold_for_accuracy(
    confidences: Floats, correct: Flags, accuracy: float, weights: Floats | None = None
) -> float | None:
    """The lowest confidence that leaves the kept items this accurate, or None if none does."""
    levels, level_of = np.unique(-confidences, return_inverse=True)
    weights = np.ones(len(confidences)) if weights is None else weights
    kept = np.bincount(level_of, weights).cumsum()
    right = np.bincount(level_of, weights * correct).cumsum()
    enough = np.flatnonzero(right >= accuracy * kept - 1e-9)
    return float(-levels[enough[-1]]) if len(enough) else None


def threshold_for_budget(confidences: Floats, share: float, weights: Floats | None = None) -> float:
    """The highest confidence that at most `share` of the items fall short of."""
    levels, level_of = np.unique(confidences, return_inverse=True)
    mass = np.bincount(level_of, weights)
    below = mass.cumsum() - mass
    return float(levels[np.flatnonzero(below <= share * mass.sum() + 1e-9)[-1]])
