"""A large encoder that learns the labels, and then scores the texts that the small one learns from."""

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
from tamis.training.batches import Batch, batched, in_passes, take, tokens_by_task
from tamis.training.data import Data
from tamis.training.learner import Learner
from tamis.training.loop import fit, logits_of
from tamis.training.recipe import Recipe, Stage
from tamis.training.sampling import Sample, tokenise
from tamis.training.start import load_start
from tamis.training.variation import without_repeats

# Its tokenizer may need more tokens than the pupil's for the same text.
_LONGER_WINDOW = 1.5
_SCORED_TOGETHER = 32_768


class Teacher:
    def __init__(self, recipe: Recipe, data: Data, pupil: Tokenizer, work: Path, console: Console) -> None:
        assert recipe.teacher is not None
        self._pupil, self._data, self._work, self._console = recipe, data, work, console
        tasks = {task: recipe.tasks[task] for task in recipe.taught}
        self._recipe = recipe.model_copy(
            update={**dict(recipe.teacher), "tasks": tasks, "teacher": None, "layers": None}
        )
        self._start = load_start(self._recipe)
        if pupil.normalizer is not None:
            # What it learnt from capitals, say, would be lost on a pupil that sees none.
            self._start.tokenizer.normalizer = pupil.normalizer
        self._cutter = Cutter(self._start.tokenizer, int(recipe.window_tokens * _LONGER_WINDOW), 64)

    def batches(self, stage: Stage, random: Random) -> list[Batch]:
        """The pupil's windows, with the teacher's logits or, for a task that it lacks, with labels."""
        batches: list[Batch] = []
        for task, tokens in tokens_by_task(stage).items():
            if task not in self._recipe.tasks:
                batches += self._data.labelled(task, stage, random)
                continue
            samples = self.lessons(task, tokens, Random(random.random()))
            logits = self.scores([sample.text for sample in samples])
            batches += batched(task, [sample.ids for sample in samples], logits, self._pupil.batch_tokens)
        return in_passes(batches, stage, random)

    def lessons(self, task: str, tokens: float, random: Random) -> list[Sample]:
        texts = without_repeats((text for text, _ in self._data.draws(task, random)), random)
        return take(tokenise(((text, ()) for text in texts), self._data.cutter, random), tokens)

    def scores(self, texts: list[str]) -> NDArray[np.float32]:
        """[texts, classes of the tasks that it teaches]. Kept, so that a resumed run need not score again."""
        kept = self._work / f"lessons-{fingerprint(self._identity, *texts)}.npy"
        if not kept.exists():
            network = self.network
            self._console.print(f"The teacher is scoring {len(texts):,} texts")
            parts = []
            for start in range(0, len(texts), _SCORED_TOGETHER):
                cut = self._cutter.cut(texts[start : start + _SCORED_TOGETHER])
                windows = cut.scored(logits_of(network, cut.ids, 4 * self._recipe.batch_tokens))
                parts.append(np.add.reduceat(windows.logits, windows.starts) / windows.counts[:, None])
            logits, columns = np.concatenate(parts), columns_of(self._start.heads)
            with (unfinished := kept.with_suffix(".partial")).open("wb") as file:
                np.save(
                    file, np.hstack([logits[:, columns[task]] for task in self._recipe.tasks], dtype="f2")
                )
            unfinished.replace(kept)
        return np.asarray(np.load(kept), np.float32)

    @cached_property
    def network(self) -> Network:
        self._console.print("Training the teacher")
        learner, checkpoint = Learner(self._start, self._recipe), self._work / f"teacher-{self._identity}.pt"
        fit(learner, self._labelled, self._recipe.learning_rate, checkpoint, self._console)
        return learner.network

    @cached_property
    def _labelled(self) -> list[Batch]:
        data, random = self._data.read_by(self._recipe, self._cutter), Random(self._recipe.seed)
        return [batch for stage in self._recipe.stages for batch in data.batches(stage, random)]

    @cached_property
    def _identity(self) -> str:
        settings = self._recipe.model_dump_json(include={"base", "dropout", "learning_rate"})
        return fingerprint(settings, *(batch.digest for batch in self._labelled))
