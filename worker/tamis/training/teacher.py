"""An encoder that learns the labels, or knows them already, and scores texts for the one that ships."""

from functools import cached_property
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from tokenizers import Tokenizer

from tamis.core.bundle import columns_of
from tamis.core.records import fingerprint
from tamis.engines.network import Network
from tamis.engines.windows import Cutter
from tamis.errors import TamisError
from tamis.training.batches import Batch
from tamis.training.data import Data
from tamis.training.learner import Learner, cut_short
from tamis.training.loop import fit, logits_of
from tamis.training.recipe import Recipe, Tuition
from tamis.training.start import load_start

# Its tokenizer may need more tokens than the pupil's for the same text.
_LONGER_WINDOW = 1.5
_SCORED_TOGETHER = 32_768


class Teacher:
    def __init__(
        self, tuition: Tuition, recipe: Recipe, data: Data, pupil: Tokenizer, work: Path, console: Console
    ) -> None:
        self.tasks, self.weight = tuition.tasks, tuition.weight
        self._data, self._work, self._console = data, work, console
        own = {"tasks": {task: recipe.tasks[task] for task in self.tasks}, "teacher": []}
        settings = {name: value for name, value in tuition if name in Recipe.model_fields}
        self._recipe = recipe.model_copy(update=settings | own)
        self._start = cut_short(load_start(self._recipe), self._recipe)
        if tuition.knows and self._start.digest is None:
            raise TamisError(f"teacher: {tuition.base} is not a bundle, so it must learn in `stages`")
        if pupil.normalizer is not None and tuition.stages:
            # What it learnt from capitals, say, would be lost on a pupil that sees none.
            self._start.tokenizer.normalizer = pupil.normalizer
        self._cutter = Cutter(self._start.tokenizer, int(recipe.window_tokens * _LONGER_WINDOW), 64)

    def scores(self, texts: list[str]) -> dict[str, NDArray[np.float32]]:
        """[texts, classes] for each of its tasks. Kept, so that a resumed run need not score again."""
        kept = self._work / f"scores-{fingerprint(self._identity, *texts)}.npy"
        if not kept.exists():
            network = self.network
            self._console.print(f"The teacher {self._recipe.base} is scoring {len(texts):,} texts")
            parts = []
            for start in range(0, len(texts), _SCORED_TOGETHER):
                cut = self._cutter.cut(texts[start : start + _SCORED_TOGETHER])
                windows = cut.scored(logits_of(network, cut.ids, 4 * self._recipe.batch_tokens))
                parts.append(np.add.reduceat(windows.logits, windows.starts) / windows.counts[:, None])
            with (unfinished := kept.with_suffix(".partial")).open("wb") as file:
                np.save(file, np.concatenate(parts, dtype="f2"))
            unfinished.replace(kept)
        logits, columns = np.load(kept).astype(np.float32), columns_of(self._start.heads)
        return {task: logits[:, columns[task]] for task in self.tasks}

    @cached_property
    def network(self) -> Network:
        if not self._labelled:
            return self._start.network.eval()
        self._console.print(f"Training the teacher {self._recipe.base}")
        learner, checkpoint = Learner(self._start, self._recipe), self._work / f"teacher-{self._identity}.pt"
        fit(learner, self._labelled, self._recipe.learning_rate, checkpoint, self._console)
        return learner.network

    @cached_property
    def _labelled(self) -> list[Batch]:
        data, random = self._data.read_by(self._recipe, self._cutter), Random(self._recipe.seed)
        return [batch for stage in self._recipe.stages for batch in data.batches(stage, random)]

    @cached_property
    def _identity(self) -> str:
        settings = self._recipe.model_dump_json(include={"base", "layers", "dropout", "learning_rate"})
        return fingerprint(settings, self._start.digest or "", *(batch.digest for batch in self._labelled))
