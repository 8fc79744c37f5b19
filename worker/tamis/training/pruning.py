"""Narrows an encoder's feed-forward layers, which hold two thirds of its arithmetic."""

from collections.abc import Sequence

import torch
from torch.nn import Linear, Parameter

from tamis.engines.network import Network
from tamis.engines.windows import Ids
from tamis.errors import TamisError

_RIDGE = 1e-3


@torch.no_grad()
def narrow(network: Network, width: int, windows: Sequence[Ids]) -> None:
    """Keeps the neurons that move the output most, and refits them to stand in for the rest."""
    config = network.encoder.config
    before = getattr(config, "intermediate_size", None)
    layers = [module for module in network.encoder.modules() if isinstance(module, Linear)]
    widening = [layer for layer in layers if layer.out_features == before]
    narrowing = [layer for layer in layers if layer.in_features == before]
    if before is None or not len(widening) == len(narrowing) == config.num_hidden_layers:
        raise TamisError(
            "feed_forward: only an encoder with BERT's kind of feed-forward layer can be narrowed"
        )
    if width >= before:
        return
    for up, down in zip(widening, narrowing, strict=True):
        activity = _inputs_of(down, network, windows)
        mean, covariance = activity.mean(dim=0), activity.T.cov().double()
        kept = (covariance.diag().sqrt() * down.weight.norm(dim=0)).topk(width).indices.sort().values
        among_kept = covariance[kept][:, kept]
        among_kept += _RIDGE * among_kept.diag().mean() * torch.eye(width)
        refitted = torch.linalg.solve(among_kept, covariance[kept] @ down.weight.T.double()).T.float()
        down.bias.add_(down.weight @ mean - refitted @ mean[kept])
        down.weight, down.in_features = Parameter(refitted.contiguous()), width
        up.weight, up.bias, up.out_features = Parameter(up.weight[kept]), Parameter(up.bias[kept]), width
    config.intermediate_size = width


def _inputs_of(layer: Linear, network: Network, windows: Sequence[Ids]) -> torch.Tensor:
    seen: list[torch.Tensor] = []
    with layer.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][0])):
        for ids in windows:
            network(torch.tensor(ids)[None])
    return torch.cat(seen)
