"""A recipe's data, read once, as streams of samples and as batches."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple

from tamis.core.records import CLASSES
from tamis.engines.network import batches_by_length
from tamis.engines.windows import Cutter
from tamis.errors import TamisError
from tamis.training.borrowed_labels import borrow_labels
from tamis.training.examples import read_examples
from tamis.training.recipe import Recipe, Source, Stage
from tamis.training.sampling import Corpus, Sample, draw_authorship, draw_balanced, tokenise

_SORTED_TOGETHER = 512


class Batch(NamedTuple):
    task: str
    samples: list[Sample]


class Data:
    def __init__(self, recipe: Recipe, cutter: Cutter, cache: Path) -> None:
        self._recipe = recipe
        self._cutter = cutter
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

    def samples(self, task: str, random: Random) -> Iterator[Sample]:
        if task == "authorship":
            draws = draw_authorship(self.train[task], self._recipe.comment_share, random)
        else:
            draws = draw_balanced(self.train[task], self._recipe.tasks[task].balance, random)
        return tokenise(draws, self._cutter, random)

    def typical(self, count: int) -> list[list[int]]:
        """So many windows of each task."""
        random = Random(self._recipe.seed)
        return [sample.ids for task in self.train for sample in islice(self.samples(task, random), count)]

    def batches(self, stage: Stage, random: Random) -> list[Batch]:
        """One task to a batch, and like lengths."""
        batches = []
        for task, share in stage.tasks.items():
            stream = self.samples(task, random)
            left = stage.tokens * share / sum(stage.tasks.values())
            while left > 0:
                samples = []
                for sample in islice(stream, _SORTED_TOGETHER):
                    if left > 0:
                        samples.append(sample)
                        left -= len(sample.ids)
                if stage.shuffle_labels:
                    others = random.sample(samples, len(samples))
                    samples = [Sample(a.ids, b.target) for a, b in zip(samples, others, strict=True)]
                for indexes in batches_by_length([len(s.ids) for s in samples], self._recipe.batch_tokens):
                    batches.append(Batch(task, [samples[index] for index in indexes]))
        random.shuffle(batches)
        return batches
