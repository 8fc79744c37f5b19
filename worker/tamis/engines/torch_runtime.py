"""The encoder on torch: bf16 on CUDA where there is one, else fp32 on the CPU."""

import threading

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import embedding_bag

from tamis.core.bundle import Bundle
from tamis.engines import ngrams
from tamis.engines.encoder import EncoderRuntime, Model
from tamis.engines.network import Network, batches_by_length, best_device, pad
from tamis.engines.windows import Ids

_TOKENS_A_BATCH = {"cuda": 65_536, "cpu": 1_024}


class TorchRuntime(EncoderRuntime):
    def __init__(self, bundle: Bundle, threads: int) -> None:
        torch.set_num_threads(threads)
        self._device = best_device()
        super().__init__(bundle)
        halved = self._device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        self._network = Network.from_bundle(bundle).eval()
        self._network.to(self._device, torch.bfloat16 if halved else torch.float32)
        # Callers tokenise side by side, but take turns on the device, so that the token budget holds.
        self._turn = threading.Lock()

    @torch.inference_mode()
    def encode(self, windows: list[Ids]) -> NDArray[np.float32]:
        batches = list(batches_by_length([len(ids) for ids in windows], _TOKENS_A_BATCH[self._device.type]))
        parts = []
        for batch in batches:
            inputs = pad([windows[index] for index in batch], self._device)
            with self._turn:
                parts.append(self._network(*inputs))
        in_batch_order: NDArray[np.float32] = torch.cat(parts).float().cpu().numpy()
        return in_batch_order[np.argsort(np.concatenate(batches))]

    def ngram_model(self, table: NDArray[np.float16]) -> Model:
        rows = torch.from_numpy(table).to(self._device).float()

        def logits(windows: list[Ids]) -> NDArray[np.float32]:
            buckets, starts, scale = (
                torch.from_numpy(part).to(self._device) for part in ngrams.features(windows)
            )
            return (embedding_bag(buckets, rows, starts, mode="sum") * scale[:, None]).cpu().numpy()

        return logits
