"""The batches of a recipe with teachers."""

from collections import defaultdict
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from tokenizers import Tokenizer

from tamis.training.batches import Batch, batched, in_passes, take, tokens_by_task
from tamis.training.data import Data
from tamis.training.recipe import Recipe, Stage
from tamis.training.sampling import Sample, tokenise
from tamis.training.teacher import Teacher
from tamis.training.variation import without_repeats


class Lessons:
    def __init__(self, recipe: Recipe, data: Data, pupil: Tokenizer, work: Path, console: Console) -> None:
        self._recipe, self._data = recipe, data
        self._teachers = [Teacher(tuition, recipe, data, pupil, work, console) for tuition in recipe.teacher]

    def batches(self, stage: Stage, random: Random) -> list[Batch]:
        """The pupil's windows, with the teachers' logits or, for a task that has none, with labels."""
        batches: list[Batch] = []
        for task, tokens in tokens_by_task(stage).items():
            if not self._recipe.taught_with(task):
                batches += self._data.labelled(task, stage, random)
                continue
            samples = self._samples(task, tokens, Random(random.random()))
            logits = self._logits(task, [sample.text for sample in samples])
            batches += batched(task, [sample.ids for sample in samples], logits, self._recipe.batch_tokens)
        return in_passes(batches, stage, random)

    def _samples(self, task: str, tokens: float, random: Random) -> list[Sample]:
        texts = without_repeats((text for text, _ in self._data.draws(task, random)), random)
        return take(tokenise(((text, ()) for text in texts), self._data.cutter, random), tokens)

    def _logits(self, task: str, texts: list[str]) -> NDArray[np.float32]:
        """Where several of the task's teachers teach the same thing, their mean."""
        answers = defaultdict(list)
        for teacher in self._teachers:
            if task in teacher.tasks:
                for taught, logits in teacher.scores(texts).items():
                    answers[taught].append((logits, teacher.weight))
        means = []
        for taught in self._recipe.taught_with(task):
            each, weights = zip(*answers[taught], strict=True)
            means.append(np.average(each, axis=0, weights=weights))
        return np.hstack(means, dtype=np.float32)
