"""Cuts texts into the windows of tokens that a model reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from tamis.core.engine import Windows
from tamis.engines.tokens import ID_BYTES, WordTokenizer, packed

TOKENIZER = "tokenizer.json"
Ids = NDArray[np.int64]


@dataclass(frozen=True)
class Cut:
    counts: list[int]
    spans: list[tuple[int, int]]
    ids: list[Ids]

    def scored(self, logits: NDArray[np.float32]) -> Windows:
        return Windows(np.array(self.counts, np.int32), np.array(self.spans, np.int32), logits)


class Cutter:
    def __init__(self, tokenizer: Tokenizer, window_tokens: int, max_windows: int) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        # A "[SEP]" in a comment is text, and not a control token.
        tokenizer.encode_special_tokens = True
        self.tokenizer = WordTokenizer(tokenizer)
        framed = tokenizer.encode("a")
        content = [index for index, special in enumerate(framed.special_tokens_mask) if not special]
        self._opening = packed(framed.ids[: content[0]])
        self._closing = packed(framed.ids[content[-1] + 1 :])
        self._room = window_tokens - (len(self._opening) + len(self._closing)) // ID_BYTES
        self._max_windows = max_windows

    def cut(self, texts: Sequence[str]) -> Cut:
        cut = Cut([], [], [])
        for text, (words, word_ids) in zip(texts, self.tokenizer.encode(texts), strict=True):
            ids = b"".join(word_ids)
            total = len(ids) // ID_BYTES
            windows, places = [(0, total)], {}
            if total > self._room:
                windows = self._spread(total)
                places = self.tokenizer.places(words, word_ids, set(chain(*windows)) - {0, total})
            cut.counts.append(len(windows))
            for first, last in windows:
                cut.spans.append((places.get(first, 0), places.get(last, len(text))))
                inside = ids[first * ID_BYTES : last * ID_BYTES]
                cut.ids.append(np.frombuffer(self._opening + inside + self._closing, np.int64))
        return cut

    def _spread(self, total: int) -> list[tuple[int, int]]:
        """Windows of a text are equally long. Past the limit, those read are spread evenly over it."""
        count = -(-total // self._room)
        windows = list(pairwise(total * index // count for index in range(count + 1)))
        if count <= self._max_windows:
            return windows
        return [windows[index] for index in np.linspace(0, count - 1, self._max_windows, dtype=int)]
