"""What the runtimes of an encoder bundle share: all but the encoder itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from tamis.core.bundle import Bundle
from tamis.core.engine import Windows
from tamis.engines import ngrams
from tamis.engines.windows import TOKENIZER, Cutter, Ids

WEIGHTS = "model.onnx"
Model = Callable[[list[Ids]], NDArray[np.float32]]


def load_ngrams(bundle: Bundle) -> NDArray[np.float16] | None:
    return np.load(bundle.path / ngrams.NGRAMS) if ngrams.NGRAMS in bundle.manifest.files else None


class EncoderRuntime(ABC):
    def __init__(self, bundle: Bundle) -> None:
        tokenizer = Tokenizer.from_file(str(bundle.path / TOKENIZER))
        self.cutter = Cutter(tokenizer, bundle.manifest.window_tokens, bundle.manifest.max_windows)
        table = load_ngrams(bundle)
        self._ngrams = None if table is None else self.ngram_model(table)

    def run(self, texts: Sequence[str]) -> Windows:
        cut = self.cutter.cut(texts)
        logits = self.encode(cut.ids)
        if self._ngrams is not None:
            logits += self._ngrams(cut.ids)
        return cut.scored(logits)

    def ngram_model(self, table: NDArray[np.float16]) -> Model:
        return partial(ngrams.logits, table)

    @abstractmethod
    def encode(self, windows: list[Ids]) -> NDArray[np.float32]:
        """[windows, classes of all heads]"""
