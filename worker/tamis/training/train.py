"""`tamis train`, from recipe to bundle."""

import copy
import os
import shutil
from pathlib import Path
from random import Random

import torch
import transformers
from rich.console import Console

from tamis.core.bundle import Bundle
from tamis.core.records import fingerprint
from tamis.engines.windows import Cutter
from tamis.errors import TamisError
from tamis.training.data import Data
from tamis.training.finish import finish
from tamis.training.learner import Learner, cut_short
from tamis.training.lessons import Lessons
from tamis.training.loop import fit
from tamis.training.pruning import narrow
from tamis.training.recipe import Recipe
from tamis.training.start import load_start

_WINDOWS_TO_PRUNE_BY = 150


def train(recipe: Recipe, out: Path, console: Console, work: Path | None = None) -> Bundle:
    """Checkpoints go to `work`, which is then kept, or else beside `out` until the bundle is whole."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise TamisError(f"{out} is not an empty folder; a model that may be in use is never overwritten")
    folder = work or out.resolve().with_name(f"{out.resolve().name}.training")
    (folder / "bundle").mkdir(parents=True, exist_ok=True)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # Batches come in more shapes than the CPU kernels' caches hold by default.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "16384")
    torch.manual_seed(recipe.seed)

    start = load_start(recipe)
    if recipe.teacher:
        start = cut_short(start, recipe)
    learner = Learner(start, recipe)
    console.print("Reading the data")
    data = Data(recipe, Cutter(start.tokenizer, recipe.window_tokens, max_windows=64), folder)
    if recipe.feed_forward:
        narrow(learner.network.eval(), recipe.feed_forward, data.typical(_WINDOWS_TO_PRUNE_BY))
    source = Lessons(recipe, data, start.tokenizer, folder, console) if recipe.teacher else data
    _fit_and_average(learner, recipe, source, folder, console)
    manifest = finish(learner.result(), start, recipe, data, folder / "bundle", console).manifest

    shutil.copytree(folder / "bundle", out, dirs_exist_ok=True)
    if work is None:
        shutil.rmtree(folder)
    return Bundle(out, manifest)


def _fit_and_average(
    learner: Learner, recipe: Recipe, source: Data | Lessons, folder: Path, console: Console
) -> None:
    """Runs from one start overfit in different ways, so the mean of their weights does better than each."""
    settings = recipe.model_dump_json(include={"base", "layers", "feed_forward", "dropout", "learning_rate"})

    def run(seed: int) -> None:
        torch.manual_seed(seed)
        random = Random(seed)
        batches = [batch for stage in recipe.stages for batch in source.batches(stage, random)]
        checkpoint = folder / f"checkpoint-{fingerprint(settings, str(seed))}.pt"
        fit(learner, batches, recipe.learning_rate, checkpoint, console)

    if recipe.runs == 1 and not recipe.start_share:
        # Spares two copies of the weights, which a large encoder has no room for.
        return run(recipe.seed)
    origin = copy.deepcopy(learner.state_dict())
    mean = copy.deepcopy(origin)
    for seed in range(recipe.seed, recipe.seed + recipe.runs):
        learner.load_state_dict(origin)
        run(seed)
        for name, weights in learner.state_dict().items():
            if weights.is_floating_point():
                mean[name] += (weights - origin[name]) * ((1 - recipe.start_share) / recipe.runs)
    learner.load_state_dict(mean)
