"""Writes a network as int8 ONNX, in a form from which torch can read the weights back."""

import hashlib
import json
import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import AttentionInterface

from tamis.engines.encoder import WEIGHTS
from tamis.engines.network import PARAMETER_MAP, Network

_FULL_ATTENTION = {"bert", "roberta", "xlm-roberta"}


def _unmasked_attention(
    _: torch.nn.Module, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, *__: Any, **options: Any
) -> tuple[torch.Tensor, None]:
    """A lone window has no padding, yet the usual export adds a mask of zeros in every layer."""
    weights = (query @ key.transpose(2, 3) * options["scaling"]).softmax(dim=-1)
    return (weights @ value).transpose(1, 2).contiguous(), None


AttentionInterface.register("unmasked", _unmasked_attention)


def export(network: Network, window_tokens: int, folder: Path) -> None:
    sees_all = network.encoder.config.model_type in _FULL_ATTENTION
    network.eval().encoder.set_attn_implementation("unmasked" if sees_all else "eager")
    tokens = torch.export.Dim("tokens", min=2, max=window_tokens)
    # The exporter and the quantiser advise at length on things that do not apply here.
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                network,
                (torch.arange(10, 18)[None],),
                input_names=["ids"],
                output_names=["logits"],
                dynamic_shapes=({1: tokens},),
                opset_version=20,
                verbose=False,
            )
            assert program is not None
            exact = program.model_proto
            del exact.graph.value_info[:]
            places, folded_away = _locate_parameters(network, exact)
            # Seven-bit weights, because full eight-bit products overflow on processors without VNNI.
            quantize_dynamic(
                exact,
                folder / WEIGHTS,
                op_types_to_quantize=["MatMul", "Gather"],
                per_channel=True,
                reduce_range=True,
                weight_type=QuantType.QInt8,
            )
    finally:
        logging.disable(logging.NOTSET)
    model = onnx.load(folder / WEIGHTS)
    model.graph.initializer.extend(folded_away)
    # The exporter notes the source file of every node, which is nobody else's business.
    for part in (model.graph, *model.graph.node, *model.graph.initializer, *model.graph.value_info):
        del part.metadata_props[:]
    onnx.helper.set_model_props(model, {PARAMETER_MAP: json.dumps(places)})
    onnx.save(model, folder / WEIGHTS)
    network.encoder.config.to_json_file(folder / "config.json")


def _locate_parameters(
    network: Network, model: onnx.ModelProto
) -> tuple[dict[str, tuple[str, bool]], list[onnx.TensorProto]]:
    """By value, since the exporter renames, transposes and merges them."""
    names = {_identity(onnx.numpy_helper.to_array(tensor)): tensor.name for tensor in model.graph.initializer}
    places, folded_away = {}, []
    for parameter, tensor in network.state_dict().items():
        value = tensor.numpy()
        if name := names.get(_identity(value)):
            places[parameter] = (name, False)
        elif name := names.get(_identity(value.T)):
            places[parameter] = (name, True)
        else:
            places[parameter] = (f"unused.{parameter}", False)
            folded_away.append(onnx.numpy_helper.from_array(value, f"unused.{parameter}"))
    return places, folded_away


def _identity(value: NDArray[Any]) -> tuple[tuple[int, ...], bytes]:
    return value.shape, hashlib.sha256(np.ascontiguousarray(value).tobytes()).digest()
