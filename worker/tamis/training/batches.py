"""Groups samples into the batches that the optimiser steps through."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from random import Random

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_hexdigest

from tamis.engines.network import batches_by_length
from tamis.engines.windows import Ids
from tamis.training.recipe import Stage
from tamis.training.sampling import Sample

# Samples are sorted by length in groups that grow with the batch: enough for little padding, and no more.
_BATCH_TOKENS_A_SORTED_SAMPLE = 3
_FEWEST_SORTED = 512


@dataclass(frozen=True)
class Batch:
    task: str
    windows: list[Ids]
    targets: NDArray[np.float32]  # the task's shares, or else its teachers' logits for all their tasks

    @cached_property
    def digest(self) -> str:
        return xxh3_128_hexdigest(np.concatenate(self.windows).tobytes() + self.targets.tobytes())


def tokens_by_task(stage: Stage) -> dict[str, float]:
    return {task: stage.tokens * share / sum(stage.tasks.values()) for task, share in stage.tasks.items()}


def take(samples: Iterator[Sample], tokens: float) -> list[Sample]:
    taken = []
    while tokens > 0:
        taken.append(next(samples))
        tokens -= len(taken[-1].ids)
    return taken


def batched(
    task: str, windows: Sequence[Ids], targets: NDArray[np.float32], batch_tokens: int
) -> Iterator[Batch]:
    together = max(_FEWEST_SORTED, batch_tokens // _BATCH_TOKENS_A_SORTED_SAMPLE)
    for start, end in pairwise([*range(0, len(windows), together), len(windows)]):
        for indexes in batches_by_length([len(ids) for ids in windows[start:end]], batch_tokens):
            rows = [start + index for index in indexes]
            yield Batch(task, [windows[row] for row in rows], targets[rows])


def in_passes(batches: Sequence[Batch], stage: Stage, random: Random) -> list[Batch]:
    return [batch for _ in range(stage.passes) for batch in random.sample(batches, len(batches))]
