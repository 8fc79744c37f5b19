"""Does a first stage on emotions make a better detector? Trains each alternative over several seeds."""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple, Self

import numpy as np
import torch
import transformers
from pydantic import Field, model_validator
from rich.console import Console
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, f1_score, roc_auc_score
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight

from tamis.core.bundle import columns_of
from tamis.core.lexical import split_words
from tamis.core.records import fingerprint
from tamis.engines.network import Network
from tamis.engines.windows import Cutter
from tamis.errors import TamisError
from tamis.methods.paired_runs import Figures
from tamis.stats.arrays import Floats
from tamis.training.calibration import AUTHORSHIP_MIN_WORDS
from tamis.training.data import Data
from tamis.training.examples import Example
from tamis.training.learner import Learner, cut_short
from tamis.training.loop import fit, logits_of
from tamis.training.recipe import Recipe, Source, Stage
from tamis.training.sampling import Corpus
from tamis.training.start import load_start

CONTROL = "no first stage"
_TASK = "authorship"


class Comparison(Recipe):
    """A recipe of two stages. Each task of the first is tried alone, with all of that stage's tokens."""

    base: str = Field(description="A Hugging Face encoder.")
    tests: dict[str, list[Source]] = Field(min_length=1)

    @model_validator(mode="after")
    def _has_two_stages(self) -> Self:
        first, last = self.stages[0].tasks, self.stages[-1].tasks
        if len(self.stages) != 2 or "emotion" not in first or _TASK in first or list(last) != [_TASK]:
            raise ValueError("stages: give one with emotion and its rivals, then one with authorship alone")
        if unused := self.model_fields_set & {"teacher", "feed_forward", "runs", "start_share"}:
            raise ValueError(f"{min(unused)}: this comparison makes plain runs; leave the field out")
        return self

    def arms(self) -> dict[str, Stage | None]:
        first = self.stages[0]
        alone = {f"{task} first": first.model_copy(update={"tasks": {task: 1}}) for task in first.tasks}
        shuffled = alone["emotion first"].model_copy(update={"shuffle_labels": True})
        return {CONTROL: None, **alone, "shuffled emotion first": shuffled}


class Run(NamedTuple):
    arm: str
    figures: Figures


class Experiment:
    def __init__(self, recipe: Comparison, work: Path, console: Console) -> None:
        work.mkdir(parents=True, exist_ok=True)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._recipe, self._work, self._console = recipe, work, console
        start = load_start(recipe)
        # Cut before training, not distilled during it: there are many runs to pay for.
        self._start = cut_short(start, recipe)
        self._first_window = Cutter(start.tokenizer, recipe.window_tokens, max_windows=1)
        console.print("Reading the data")
        self._data = Data(recipe, Cutter(start.tokenizer, recipe.window_tokens, max_windows=64), work)
        self._dev = _assessable(f"tasks.{_TASK}.dev", self._data.dev[_TASK])
        self.tests = {
            name: _assessable(f"tests.{name}", self._data.read(_TASK, sources))
            for name, sources in recipe.tests.items()
        }
        parts = [*self._data.train.values(), *self._data.dev.values()]
        rows = [_examples(corpora) for corpora in parts] + list(self.tests.values())
        self._identity = fingerprint(
            recipe.model_dump_json(), *(f"{row.target}{row.raw_text}" for part in rows for row in part)
        )

    def runs(self, seeds: int) -> Iterator[Run]:
        """A finished run is read back from the work folder, unless the recipe or its data have changed."""
        for seed in range(self._recipe.seed, self._recipe.seed + seeds):
            for arm, first in self._recipe.arms().items():
                kept = self._work / f"run-1-{fingerprint(self._identity, arm, str(seed))}.json"
                if not kept.exists():
                    self._console.print(f"Seed {seed}, {arm}")
                    unfinished = kept.with_suffix(".partial")
                    unfinished.write_text(json.dumps(self._train(first, seed)))
                    unfinished.replace(kept)
                yield Run(arm, json.loads(kept.read_text()))

    def length_only(self) -> Figures:
        def lengths(examples: Sequence[Example]) -> list[list[int]]:
            return [[len(split_words(example.text))] for example in examples]

        train = _assessable(f"tasks.{_TASK}.train", self._data.train[_TASK])
        tree = DecisionTreeClassifier(max_leaf_nodes=16, class_weight="balanced", random_state=0)
        tree.fit(lengths(train), _gold(train))
        return self._measure(lambda examples: tree.predict_proba(lengths(examples))[:, 1])

    def _train(self, first: Stage | None, seed: int) -> Figures:
        """Under one seed, every arm gets the same fresh authorship head and the same batches for it."""
        network = deepcopy(self._start.network)
        torch.manual_seed(seed)
        network.heads.reset_parameters()
        fresh_heads = deepcopy(network.heads.state_dict())
        figures = {}
        if first is not None:
            self._fit(network, first, seed)
            (task,) = first.tasks
            dev = _examples(self._data.dev[task])
            answers = self._logits(network, task, dev).argmax(axis=1)
            figures["first stage macro-recall"] = float(balanced_accuracy_score(_gold(dev), answers))
            network.heads.load_state_dict(fresh_heads)
        self._fit(network, self._recipe.stages[1], seed)
        return self._measure(lambda examples: np.diff(self._logits(network, _TASK, examples))[:, 0]) | figures

    def _fit(self, network: Network, stage: Stage, seed: int) -> None:
        learner = Learner(replace(self._start, network=network), self._recipe)
        batches = self._data.batches(stage, Random(seed))
        with tempfile.TemporaryDirectory(dir=self._work) as folder:
            fit(learner, batches, self._recipe.learning_rate, Path(folder) / "stage.pt", self._console)

    def _logits(self, network: Network, task: str, examples: Sequence[Example]) -> Floats:
        windows = self._first_window.cut([example.text for example in examples]).ids
        logits = logits_of(network, windows, self._recipe.batch_tokens)
        return logits[:, columns_of(self._start.heads)[task]].astype(np.float64)

    def _measure(self, lean: Callable[[Sequence[Example]], Floats]) -> Figures:
        """F1 is the mean of both classes', at even odds, with the cut-off chosen on `dev`."""
        cut_off = LogisticRegression(class_weight="balanced").fit(lean(self._dev)[:, None], _gold(self._dev))
        figures = {}
        for name, examples in self.tests.items():
            gold, leans = _gold(examples), lean(examples)
            even = compute_sample_weight("balanced", gold)
            answers = cut_off.predict(leans[:, None])
            figures[f"{name} AUROC"] = float(roc_auc_score(gold, leans))
            figures[f"{name} F1"] = float(f1_score(gold, answers, average="macro", sample_weight=even))
        return figures


def _examples(corpora: Sequence[Corpus]) -> list[Example]:
    return [example for corpus in corpora for example in corpus.examples]


def _gold(examples: Sequence[Example]) -> list[int]:
    return [example.gold for example in examples]


def _assessable(place: str, corpora: Sequence[Corpus]) -> list[Example]:
    examples = [row for row in _examples(corpora) if len(split_words(row.text)) >= AUTHORSHIP_MIN_WORDS]
    if len(set(_gold(examples))) < 2:
        raise TamisError(f"{place} needs human and machine texts of {AUTHORSHIP_MIN_WORDS} words or more")
    return examples
