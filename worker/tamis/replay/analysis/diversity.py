"""Lexical diversity of human and of machine text, for items and for threads."""

import math
from array import array
from collections import defaultdict
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from tamis.core.labeller import Labelled
from tamis.core.threads import MemoryThreads
from tamis.replay.analysis.slices import Parts
from tamis.stats.arrays import Floats
from tamis.stats.bootstrap import Estimate, Sample

ITEM_FIGURES = ("words", "ttr", "cttr", "mattr", "mtld")
PERCENTILES = (5, 25, 50, 75, 95)
_MIN_THREAD_COMMENTS = 2
_figures_of = attrgetter(*ITEM_FIGURES)


@dataclass
class Spread:
    count: int
    mean: Estimate
    percentiles: list[float]


@dataclass
class Diversity:
    """Keyed by figure, then by author. A thread counts its first 100 comments by that kind of author."""

    items: dict[str, dict[str, Spread]]
    threads: dict[str, dict[str, Spread]]


class DiversityTally:
    def __init__(self) -> None:
        self._figures = array("d")
        self._threads: defaultdict[str, MemoryThreads] = defaultdict(MemoryThreads)

    def add(self, labelled: Labelled, author: str | None) -> None:
        values = _figures_of(labelled.label.lexical)
        self._figures.fromlist([math.nan if value is None else value for value in values])
        if author and labelled.prepared.words:
            self._threads[author].count(labelled.item, labelled.prepared.words)

    def measure(self, sample: Sample, authors: Parts) -> Diversity:
        result = Diversity(defaultdict(dict), defaultdict(dict))
        for name, values in zip(
            ITEM_FIGURES, np.array(self._figures).reshape(len(sample), -1).T, strict=True
        ):
            for author, chosen in authors.items():
                if (defined := chosen & ~np.isnan(values)).any():
                    result.items[name][author] = _spread(sample[defined], values[defined])
        for author in sorted(self._threads):
            threads = [
                (len(thread.ids), thread.figures.cttr)
                for thread in self._threads[author]
                if len(thread.ids) >= _MIN_THREAD_COMMENTS
            ]
            for name, values in zip(("comments", "cttr"), np.array(threads).T, strict=False):
                result.threads[name][author] = _spread(Sample.of(np.arange(len(threads))), values)
        return Diversity(dict(result.items), dict(result.threads))


def _spread(sample: Sample, values: Floats) -> Spread:
    percentiles = np.percentile(values, PERCENTILES, weights=sample.weights, method="inverted_cdf")
    return Spread(len(values), sample.mean(values), percentiles.round(4).tolist())
