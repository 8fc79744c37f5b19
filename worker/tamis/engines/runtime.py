"""The blocking half of an engine. It runs in the worker's process, or in Triton's."""

import sys
from collections.abc import Sequence
from typing import Literal, Protocol

from tamis.core.bundle import Bundle
from tamis.core.engine import Windows
from tamis.errors import needs_extra

Backend = Literal["onnx", "torch"]
# A runtime's threads need the GIL after every call into its library. At Python's 5 ms they would mostly wait.
_GIL_TURN_SECONDS = 0.0001


class Runtime(Protocol):
    def run(self, texts: Sequence[str]) -> Windows: ...


def open_runtime(bundle: Bundle, backend: Backend, threads: int) -> Runtime:
    """Libraries are imported on demand: the default install has no torch.

    `backend` matters only for an encoder: the other architectures each have one way to run.
    """
    sys.setswitchinterval(_GIL_TURN_SECONDS)
    if bundle.manifest.architecture == "lexicon-forest":
        from tamis.engines.forest_runtime import ForestRuntime

        return ForestRuntime(bundle)
    if bundle.manifest.architecture == "huggingface":
        with needs_extra("torch"):
            from tamis.engines.huggingface_runtime import HuggingFaceRuntime

        return HuggingFaceRuntime(bundle, threads)
    if backend == "torch":
        with needs_extra("torch"):
            from tamis.engines.torch_runtime import TorchRuntime

        return TorchRuntime(bundle, threads)
    from tamis.engines.onnx_runtime import OnnxRuntime

    return OnnxRuntime(bundle, threads)
