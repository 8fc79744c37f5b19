import io

import numpy as np
import torch
from rich.console import Console

from tamis.training.batches import Batch
from tamis.training.learner import Learner
from tamis.training.loop import fit
from tamis.training.recipe import Recipe
from tamis.training.start import load_start


def test_dropout_ends_with_the_training(tmp_path):
    unread = [{"path": "unread.jsonl"}]
    recipe = Recipe(
        name="small",
        dropout=0.5,
        stages=[{"tokens": 1, "tasks": {"toxicity": 1}}],
        tasks={"toxicity": {"train": unread, "dev": unread}},
    )
    learner, ids = Learner(load_start(recipe), recipe), [101, 7592, 2088, 102]
    batches = [Batch("toxicity", [np.array(ids)], np.float32([[1, 0]]))]

    fit(learner, batches, recipe.learning_rate, tmp_path / "checkpoint.pt", Console(file=io.StringIO()))

    assert torch.equal(learner.network(torch.tensor([ids])), learner.network(torch.tensor([ids])))
