"""The model in torch: an encoder, mean pooling and linear heads. Its weights are read from the ONNX file."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from transformers import AutoConfig, AutoModel

from tamis.core.bundle import Bundle
from tamis.engines.encoder import WEIGHTS
from tamis.engines.windows import Ids

CONFIG = "config.json"
# In the ONNX file's metadata: for each torch parameter, its initializer and whether that is transposed.
PARAMETER_MAP = "tamis.parameters"
# For int8, a layer may have factors for its inputs. In floating point they belong in its weights.
INPUT_SCALE = "input_scale"


class Network(torch.nn.Module):
    def __init__(self, encoder: Any, classes: int) -> None:
        super().__init__()
        if hasattr(encoder, "pooler"):
            encoder.pooler = None
        self.encoder = encoder
        self.heads = torch.nn.Linear(encoder.config.hidden_size, classes)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        encoder = AutoModel.from_config(AutoConfig.from_pretrained(bundle.path), dtype=torch.float32)
        network = cls(encoder, sum(len(head.classes) for head in bundle.manifest.heads.values()))
        network.load_state_dict(_parameters(onnx.load(bundle.path / WEIGHTS)))
        return network

    def forward(self, ids: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        # Spelt out, or the export would hold a Gemm, whose weights the quantiser rewrites beyond recognition.
        return (mean_pool(states, mask)[:, None] * self.heads.weight).sum(dim=2) + self.heads.bias


def mean_pool(states: torch.Tensor, mask: torch.Tensor | None) -> torch.Tensor:
    if mask is None:
        return states.mean(dim=1)
    return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


def pad(windows: Sequence[Ids], device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    lengths = np.array([len(window) for window in windows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = np.concatenate(windows)
    return torch.from_numpy(ids).to(device), torch.from_numpy(mask).to(device)


def batches_by_length(lengths: Sequence[int], token_budget: int) -> Iterator[list[int]]:
    """Indexes of windows of like length, at most `token_budget` tokens to a batch, padding included."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        size = max(1, token_budget // lengths[order[start]])
        yield order[start : start + size]
        start += size


def best_device() -> torch.device:
    # cuDNN's attention builds a plan for each new shape, and batches here rarely have the same one twice.
    torch.backends.cuda.enable_cudnn_sdp(False)
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _parameters(model: onnx.ModelProto) -> dict[str, torch.Tensor]:
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer}

    def value(name: str) -> NDArray[Any]:
        if name in stored:
            return stored[name]
        steps = stored[f"{name}_quantized"].astype(np.float32) - stored[f"{name}_zero_point"]
        restored: NDArray[np.float32] = steps * stored[f"{name}_scale"]
        return restored

    places = json.loads({entry.key: entry.value for entry in model.metadata_props}[PARAMETER_MAP])
    parameters = {
        parameter: torch.tensor(value(name).T if transposed else value(name))
        for parameter, (name, transposed) in places.items()
    }
    for name in [name for name in parameters if name.endswith(INPUT_SCALE)]:
        parameters[name.replace(INPUT_SCALE, "weight")] *= parameters.pop(name)
    return parameters
