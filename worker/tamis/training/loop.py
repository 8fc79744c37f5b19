"""The optimiser's loop, with progress and checkpoints."""

import time
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from tamis.core.records import fingerprint
from tamis.engines.network import Network, batches_by_length, best_device, pad
from tamis.engines.windows import Ids
from tamis.training.batches import Batch
from tamis.training.learner import Learner
from tamis.training.precision import mixed_precision

_WARM_UP = 0.05
_HEADS_FASTER = 8
_CHECKPOINT_SECONDS = 120


def fit(learner: Learner, batches: Sequence[Batch], rate: float, checkpoint: Path, console: Console) -> None:
    """Goes on from the checkpoint, if the batches behind it are the first of these."""
    device = best_device()
    learner.to(device).train()
    if device.type == "cpu":
        # There the fused kernel's backward pass costs a third of the whole step.
        learner.network.encoder.set_attn_implementation("eager")
    heads = [*learner.network.heads.parameters(), *learner.early_heads.parameters()]
    optimiser = torch.optim.AdamW(
        [{"params": learner.network.encoder.parameters()}, {"params": heads}], weight_decay=0.01, fused=True
    )
    done = 0
    history = list(accumulate(batches, lambda past, batch: fingerprint(past, batch.digest), initial=""))
    saved = torch.load(checkpoint, map_location=device, weights_only=True) if checkpoint.exists() else None
    if saved and saved["history"] in history:
        learner.load_state_dict(saved["learner"])
        optimiser.load_state_dict(saved["optimiser"])
        done = history.index(saved["history"])
        console.print(f"Resuming at step {done} of {len(batches)}")
    saved_at = time.monotonic()
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console) as progress:
        bar = progress.add_task("Training", total=len(batches), completed=done)
        for step, batch in enumerate(batches[done:], done + 1):
            part = step / (len(batches) + 1)
            now = rate * min(part / _WARM_UP, (1 - part) / (1 - _WARM_UP))
            optimiser.param_groups[0]["lr"], optimiser.param_groups[1]["lr"] = now, now * _HEADS_FASTER
            targets = torch.from_numpy(batch.targets).to(device)
            with mixed_precision(device):
                loss = learner(batch.task, *pad(batch.windows, device), targets)
            # A batch of one or two stragglers must not count as much as a full one.
            (loss * min(1, len(targets) / 8)).backward()
            torch.nn.utils.clip_grad_norm_(learner.parameters(), 2.0, foreach=True)
            optimiser.step()
            optimiser.zero_grad()
            progress.advance(bar)
            if step == len(batches) or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                state = {"learner": learner.state_dict(), "optimiser": optimiser.state_dict()}
                torch.save(
                    state | {"history": history[step]}, unfinished := checkpoint.with_suffix(".partial")
                )
                unfinished.replace(checkpoint)
                saved_at = time.monotonic()
                console.print(f"Saved step {step} of {len(batches)}")
    learner.cpu().eval()


@torch.no_grad()
def logits_of(network: Network, windows: Sequence[Ids], batch_tokens: int) -> NDArray[np.float32]:
    """[windows, classes of all heads]"""
    device = best_device()
    network.to(device)
    logits = np.empty((len(windows), network.heads.out_features), np.float32)
    with mixed_precision(device):
        for batch in batches_by_length([len(ids) for ids in windows], batch_tokens):
            logits[batch] = network(*pad([windows[index] for index in batch], device)).float().cpu().numpy()
    return logits
