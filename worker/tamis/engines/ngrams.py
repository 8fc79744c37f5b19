"""A linear model on hashed runs of one to three tokens. Its logits are added to the encoder's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tamis.engines.windows import Ids

NGRAMS = "ngrams.npy"
BITS = 18
_ORDERS = 3
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Features(NamedTuple):
    buckets: NDArray[np.int64]  # of all windows, end to end
    starts: NDArray[np.int64]  # [windows]
    scale: NDArray[np.float32]  # [windows]


def features(windows: Sequence[Ids]) -> Features:
    lengths = np.fromiter(map(len, windows), np.int64, len(windows))
    starts = lengths.cumsum() - lengths
    tokens = np.concatenate(windows).astype(np.uint64) + np.uint64(1)
    buckets = np.empty((len(tokens), _ORDERS), np.int64)
    hashed = np.zeros_like(tokens)
    for order in range(_ORDERS):
        hashed[1:] = hashed[:-1]
        hashed[starts] = order  # a run never reaches back into another window
        hashed = ((hashed ^ (hashed >> np.uint64(29))) + tokens) * _MIXER
        buckets[:, order] = hashed >> np.uint64(64 - BITS)
    return Features(buckets.ravel(), starts * _ORDERS, (lengths * _ORDERS).astype(np.float32) ** -0.5)


def logits(table: NDArray[np.float16], windows: Sequence[Ids]) -> NDArray[np.float32]:
    buckets, starts, scale = features(windows)
    sums: NDArray[np.float32] = np.add.reduceat(table.take(buckets, axis=0).astype(np.float32), starts)
    return sums * scale[:, None]
