"""A bootstrap over clusters, such as threads, that computes every resample of a figure at once."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse, special

from tamis.stats.arrays import Flags, Floats, Integers

RESAMPLES = 1000
LEVEL = 0.95
# More clusters are pooled at random, which bounds the cost and leaves the expected variance as it was.
_MAX_GROUPS = 1000
_DIGITS = 6


class Estimate:
    """A figure with its 95% interval. All three numbers are None where the figure is undefined."""

    def __init__(self, draws: Floats, value: float | None = None) -> None:
        """`draws` has the figure on the data itself, unless `value` gives that, and then on each resample."""
        self.draws = np.append(draws[0] if value is None else value, draws[1:])
        self.value = self.low = self.high = None
        if np.isfinite(self.draws[0]):
            ends = np.quantile(self.draws[np.isfinite(self.draws)], [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
            self.value, self.low, self.high = (round(float(x), _DIGITS) for x in (self.draws[0], *ends))

    @classmethod
    def of_share(cls, part: Floats, whole: Floats, items: int) -> Self:
        estimate = cls(divide(part, whole))
        if estimate.value is not None and estimate.low == estimate.high:
            # No error among 50 items gives none in any resample, and yet does not prove a rate of zero.
            estimate.low, estimate.high = _exact_interval(round(estimate.value * items), items)
        return estimate

    def __sub__(self, other: "Estimate") -> "Estimate":
        """A paired difference, if both come from the same `Sample`."""
        return Estimate(self.draws - other.draws)

    @property
    def excludes_zero(self) -> bool:
        return self.low is not None and self.high is not None and (self.low > 0 or self.high < 0)

    def as_json(self) -> dict[str, float | None]:
        return {"value": self.value, "low": self.low, "high": self.high}


def _exact_interval(hits: int, items: int) -> tuple[float, float]:
    """Clopper-Pearson, in closed form: `binomtest` searches for it, and slices need hundreds."""
    tail = (1 - LEVEL) / 2
    low = special.betaincinv(hits, items - hits + 1, tail) if hits else 0
    high = special.betaincinv(hits + 1, items - hits, 1 - tail) if hits < items else 1
    return round(float(low), _DIGITS), round(float(high), _DIGITS)


def divide(part: Floats, whole: Floats) -> Floats:
    """NaN for 0 / 0."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return part / whole


@dataclass(frozen=True)
class Sample:
    """Weighted items, and how often each group of them is drawn in each resample."""

    drawn: Floats  # [groups, 1 + RESAMPLES]
    groups: Integers
    weights: Floats

    @classmethod
    def of(cls, clusters: Integers, seed: int = 0) -> Self:
        random = np.random.default_rng(seed)
        names, numbers = np.unique(clusters, return_inverse=True)
        count = min(len(names), _MAX_GROUPS)
        resamples = random.multinomial(count, np.full(count, 1 / count), RESAMPLES)
        drawn = np.ascontiguousarray(np.vstack([np.ones(count), resamples]).T)
        return cls(drawn, random.permutation(len(names))[numbers] % count, np.ones(len(clusters)))

    def __len__(self) -> int:
        return len(self.groups)

    def __getitem__(self, chosen: Flags | Integers) -> Self:
        return replace(self, groups=self.groups[chosen], weights=self.weights[chosen])

    def weighted(self, weights: Floats) -> Self:
        return replace(self, weights=weights)

    @property
    def effective_size(self) -> int:
        """How many equally weighted items would be as precise (Kish)."""
        return round(float(self.weights.sum() ** 2 / (self.weights**2).sum())) if len(self) else 0

    def totals(self, cells: Integers, size: int, values: Floats | Flags | float = 1.0) -> Floats:
        """[1 + RESAMPLES, size]: the weighted sum of the values of each cell's items."""
        table = sparse.coo_array((self.weights * values, (cells, self.groups)), shape=(size, len(self.drawn)))
        # A sparse table must be sorted first, which pays only when it has more cells than there are items.
        totals: Floats = (
            (table.toarray() if size * len(self.drawn) < len(self) else table.tocsr()) @ self.drawn
        ).T
        return totals

    def share(self, flags: Flags) -> Estimate:
        totals = self.totals(flags.astype(int), 2)
        return Estimate.of_share(totals[:, 1], totals.sum(axis=1), self.effective_size)

    def mean(self, values: Floats) -> Estimate:
        one_cell = np.zeros(len(self), int)
        return Estimate(divide(self.totals(one_cell, 1, values), self.totals(one_cell, 1))[:, 0])
