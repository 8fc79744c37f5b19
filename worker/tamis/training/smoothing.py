"""Evens out the inputs of linear layers before quantisation, as in SmoothQuant (Xiao et al., 2023).

A few channels run ten times as high as the rest, and int8 would spend its whole range on them.
"""

from collections.abc import Sequence
from functools import partial

import torch

from tamis.engines.network import INPUT_SCALE, Network
from tamis.engines.windows import Ids

# Below this ratio of the highest channel to the median one, the extra multiplication is not worth its time.
_UNEVEN = 5


@torch.no_grad()
def smooth(network: Network, windows: Sequence[Ids]) -> None:
    """Divides uneven inputs and multiplies their weights alike, so that the network computes the same."""
    peaks: dict[torch.nn.Linear, torch.Tensor] = {}

    def note(layer: torch.nn.Linear, _: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        peak = inputs[0].abs().flatten(end_dim=-2).amax(dim=0)
        peaks[layer] = torch.maximum(peaks.get(layer, peak), peak)

    layers = [module for module in network.encoder.modules() if isinstance(module, torch.nn.Linear)]
    hooks = [layer.register_forward_pre_hook(partial(note, layer)) for layer in layers]
    for ids in windows:
        network(torch.tensor(ids)[None])
    for hook in hooks:
        hook.remove()
    for layer, peak in peaks.items():
        excess = (peak / peak.median().clamp(min=1e-3)).clamp(min=1)
        if excess.max() > _UNEVEN:
            layer.weight *= excess.sqrt()
            layer.register_buffer(INPUT_SCALE, excess.rsqrt())
            layer.register_forward_pre_hook(lambda layer, inputs: inputs[0] * getattr(layer, INPUT_SCALE))
