"""The losses: labels for the task at hand, and a teacher's scores for the rest."""

import copy
from dataclasses import replace
from typing import Self

import torch
from torch.nn.functional import cross_entropy
from transformers import AutoModel

from tamis.core.bundle import columns_of
from tamis.engines.network import Network, mean_pool
from tamis.errors import TamisError
from tamis.training.recipe import Recipe
from tamis.training.start import Start

_SOFTENING = 2.0
_OTHER_TASKS = 0.1
_OTHER_LESSONS = 0.25


class Learner(torch.nn.Module):
    """With `layers` set, heads on that layer learn from the heads on the last, in the same pass.

    That distils the encoder into its first layers at no more cost than training it.
    """

    def __init__(self, start: Start, recipe: Recipe) -> None:
        super().__init__()
        self.network = start.network
        self._columns = columns_of(start.heads)
        depth = self.network.encoder.config.num_hidden_layers
        self._layers = recipe.layers if recipe.layers is not None and recipe.layers < depth else None
        self.early_heads = copy.deepcopy(self.network.heads)
        # Tasks with no data would drift as the encoder moves, so they are held to their first answers.
        self._held = [task for task in start.heads if task not in recipe.tasks]
        self.original = copy.deepcopy(self.network).requires_grad_(False) if self._held else None
        self._lessons = {
            task: columns_of({other: start.heads[other] for other in recipe.taught_with(task)})
            for task in recipe.tasks
        }
        self._dropout = recipe.dropout
        self._check_that_it_can_be_cut()

    def train(self, mode: bool = True) -> Self:
        """Drops hidden states only. Dropping attention weights too is slow on a CPU."""
        super().train(False)
        for name, module in self.network.named_modules():
            if isinstance(module, torch.nn.Dropout) and not name.endswith("self.dropout"):
                module.p, module.training = self._dropout, mode
        return self

    def forward(
        self, task: str, ids: torch.Tensor, mask: torch.Tensor, targets: torch.Tensor
    ) -> torch.Tensor:
        states = self.network.encoder(input_ids=ids, attention_mask=mask, output_hidden_states=True)
        logits = self.network.heads(mean_pool(states.last_hidden_state, mask)).float()
        own = self._columns[task]
        if self._lessons[task]:
            lessons = [
                (1 if name == task else _OTHER_LESSONS)
                * _imitation(logits[:, self._columns[name]], targets[:, its])
                for name, its in self._lessons[task].items()
            ]
            loss = torch.stack(lessons).sum()
        else:
            loss = cross_entropy(logits[:, own], targets)
        if self.original is not None:
            before = self.original(ids, mask).float()
            for held in map(self._columns.__getitem__, self._held):
                loss = loss + _imitation(logits[:, held], before[:, held])
        if self._layers is not None:
            early = self.early_heads(mean_pool(states.hidden_states[self._layers], mask)).float()
            loss = loss + 0.5 * cross_entropy(early[:, own], targets)
            for name, its in self._columns.items():
                weight = 0.5 if name == task else _OTHER_TASKS
                loss = loss + weight * _imitation(early[:, its], logits[:, its])
        return loss

    def result(self) -> Network:
        """The network to ship."""
        if self._layers is None:
            return self.network
        config = copy.deepcopy(self.network.encoder.config)
        config.num_hidden_layers = self._layers
        if getattr(config, "layer_types", None):
            config.layer_types = config.layer_types[: self._layers]
        cut = Network(AutoModel.from_config(config), self.early_heads.out_features)
        cut.load_state_dict(self.network.state_dict(), strict=False)
        cut.heads.load_state_dict(self.early_heads.state_dict())
        return cut

    @torch.no_grad()
    def _check_that_it_can_be_cut(self) -> None:
        if self._layers is None:
            return
        ids = torch.arange(10, 18)[None]
        inside = self.network.encoder.eval()(input_ids=ids, output_hidden_states=True).hidden_states
        alone = self.result().encoder.eval()(input_ids=ids).last_hidden_state
        if not torch.allclose(inside[self._layers], alone, atol=1e-3):
            raise TamisError(
                "layers: this encoder has a last step after its layers, so it cannot be cut short"
            )


def cut_short(start: Start, recipe: Recipe) -> Start:
    """With only the recipe's `layers`, so that the rest neither teach nor cost anything."""
    return replace(start, network=Learner(start, recipe).result())


def _imitation(logits: torch.Tensor, teacher: torch.Tensor) -> torch.Tensor:
    wanted = (teacher.detach() / _SOFTENING).softmax(dim=1)
    return cross_entropy(logits / _SOFTENING, wanted) * _SOFTENING**2
