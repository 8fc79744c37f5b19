"""The int8 encoder on ONNX Runtime."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from tamis.core.bundle import Bundle
from tamis.engines.encoder import WEIGHTS, EncoderRuntime
from tamis.engines.windows import Ids

_ERRORS_ONLY = 3
# Tokenising takes a twelfth of the time that encoding does.
_CORES_THAT_CALLERS_CAN_FEED = 8
# Enough work to outweigh handing it to a thread, and little enough that callers take turns often.
_WINDOWS_A_TURN = 8


class OnnxRuntime(EncoderRuntime):
    """One window a call: dynamic int8 scales by the whole input, so batch-mates would move a score."""

    def __init__(self, bundle: Bundle, threads: int) -> None:
        super().__init__(bundle)
        if threads <= _CORES_THAT_CALLERS_CAN_FEED:
            # The tokenizer's own threads would only take turns with the encoder's.
            os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = _ERRORS_ONLY
        self._session = onnxruntime.InferenceSession(
            bundle.path / WEIGHTS,
            options,
            providers=["CPUExecutionProvider"],
            # The fused kernel is several times slower than the addition and the norm that it replaces.
            disabled_optimizers=["SkipLayerNormFusion"],
        )
        self._threads = threads
        self._cores = ThreadPoolExecutor(threads, thread_name_prefix="onnx")

    def encode(self, windows: list[Ids]) -> NDArray[np.float32]:
        step = min(_WINDOWS_A_TURN, -(-len(windows) // self._threads))
        turns = [windows[start : start + step] for start in range(0, len(windows), step)]
        return np.concatenate([row for rows in self._cores.map(self._encode_each, turns) for row in rows])

    def _encode_each(self, windows: list[Ids]) -> list[NDArray[np.float32]]:
        return [self._session.run(["logits"], {"ids": ids[None]})[0] for ids in windows]
