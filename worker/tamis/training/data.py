"""A recipe's data, read once, as streams of samples and as batches."""

import copy
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random
from typing import Self

import numpy as np

from tamis.core.records import CLASSES
from tamis.engines.windows import Cutter, Ids
from tamis.errors import TamisError
from tamis.training.batches import Batch, batched, in_passes, take, tokens_by_task
from tamis.training.borrowed_labels import borrow_labels
from tamis.training.examples import read_examples
from tamis.training.recipe import Recipe, Source, Stage
from tamis.training.sampling import Corpus, Draw, Sample, draw_authorship, draw_balanced, tokenise


class Data:
    def __init__(self, recipe: Recipe, cutter: Cutter, cache: Path) -> None:
        self._recipe = recipe
        self.cutter = cutter
        self._cache = cache
        self.train = {name: self.read(name, task.train) for name, task in recipe.tasks.items()}
        self.dev = {name: self.read(name, task.dev) for name, task in recipe.tasks.items()}
        for part, corpora_by_task in (("training", self.train), ("held-out", self.dev)):
            for task, corpora in corpora_by_task.items():
                found = {example.gold for examples, _ in corpora for example in examples}
                if len(found) < 2:
                    held = f"only `{CLASSES[task][found.pop()]}`" if found else "no"
                    raise TamisError(f"{task} needs two classes or more, but the {part} part has {held} rows")

    def read(self, task: str, sources: Sequence[Source]) -> list[Corpus]:
        corpora = []
        for source in sources:
            examples = read_examples(source, task, self._recipe.tasks[task].skip)
            if source.labelled_by is not None:
                borrow_labels(examples, source.labelled_by, self._cache)
            if examples:
                corpora.append(Corpus(examples, source.weight))
        return corpora

    def read_by(self, recipe: Recipe, cutter: Cutter) -> Self:
        """The same examples, in another model's tokens and batches."""
        other = copy.copy(self)
        other._recipe, other.cutter = recipe, cutter
        return other

    def draws(self, task: str, random: Random) -> Iterator[Draw]:
        if task == "authorship":
            return draw_authorship(self.train[task], self._recipe.comment_share, random)
        return draw_balanced(self.train[task], self._recipe.tasks[task].balance, random)

    def samples(self, task: str, random: Random) -> Iterator[Sample]:
        return tokenise(self.draws(task, random), self.cutter, random)

    def typical(self, count: int) -> list[Ids]:
        """So many windows of each task."""
        random = Random(self._recipe.seed)
        return [sample.ids for task in self.train for sample in islice(self.samples(task, random), count)]

    def batches(self, stage: Stage, random: Random) -> list[Batch]:
        """One task to a batch, and like lengths."""
        batches = [batch for task in stage.tasks for batch in self.labelled(task, stage, random)]
        return in_passes(batches, stage, random)

    def labelled(self, task: str, stage: Stage, random: Random) -> Iterator[Batch]:
        samples = take(self.samples(task, random), tokens_by_task(stage)[task])
        targets = [sample.target for sample in samples]
        if stage.shuffle_labels:
            random.shuffle(targets)
        windows = [sample.ids for sample in samples]
        return batched(task, windows, np.array(targets, np.float32), self._recipe.batch_tokens)
