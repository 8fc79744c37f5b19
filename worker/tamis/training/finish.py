"""From a trained network to a calibrated bundle."""

from itertools import islice
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray
from rich.console import Console

from tamis.core.bundle import Bundle, Head, Manifest
from tamis.engines import ngrams
from tamis.engines.cores import usable_cores
from tamis.engines.encoder import WEIGHTS
from tamis.engines.network import CONFIG, Network
from tamis.engines.onnx_runtime import OnnxRuntime
from tamis.engines.windows import TOKENIZER
from tamis.training import calibration
from tamis.training.data import Data
from tamis.training.export import export
from tamis.training.ngram_fit import fit_ngrams
from tamis.training.recipe import Recipe
from tamis.training.sampling import Corpus
from tamis.training.smoothing import smooth
from tamis.training.start import Start

_MOST_NGRAM_SAMPLES = 200_000


def finish(
    network: Network, start: Start, recipe: Recipe, data: Data, folder: Path, console: Console
) -> Bundle:
    console.print("Writing the int8 model")
    smooth(network.eval(), data.typical(50))
    export(network, recipe.window_tokens, folder)
    start.tokenizer.save(str(folder / TOKENIZER), pretty=False)
    empty = np.zeros((2**ngrams.BITS, network.heads.out_features), np.float16)
    table = empty if start.ngrams is None else start.ngrams.copy()
    np.save(folder / ngrams.NGRAMS, table)
    manifest = Manifest(
        name=recipe.name,
        languages=recipe.languages,
        heads=start.heads,
        window_tokens=recipe.window_tokens,
        files=[WEIGHTS, CONFIG, TOKENIZER, ngrams.NGRAMS],
    )
    draft = Bundle(folder, manifest)
    runtime = OnnxRuntime(draft, usable_cores())
    heads = dict(start.heads)
    for task in recipe.tasks:
        console.print(f"Calibrating {task}")
        heads[task], added = _calibrate(task, draft, runtime, recipe, data)
        table[:, draft.columns[task]] += added
        if task == "authorship" and any("machine" not in band.decide for band in heads[task].thresholds):
            console.print(
                "Too few human texts were held out to vouch for the false-positive rate, so this model sends "
                "suspects to review and calls nobody `machine`. `tamis calibrate` on more of them mends that."
            )
    np.save(folder / ngrams.NGRAMS, table)
    bundle = Bundle(folder, manifest.model_copy(update={"heads": heads}))
    bundle.save()
    return bundle


def _calibrate(
    name: str, draft: Bundle, runtime: OnnxRuntime, recipe: Recipe, data: Data
) -> tuple[Head, NDArray[np.float16]]:
    """The calibrated head, and what to add to its columns of the n-gram table."""
    task, head = recipe.tasks[name], draft.manifest.heads[name]
    table = np.zeros((2**ngrams.BITS, len(head.classes)), np.float16)
    if recipe.ngrams:
        rows = sum(len(examples) for examples, _ in data.train[name])
        samples = islice(data.samples(name, Random(recipe.seed)), min(2 * rows, _MOST_NGRAM_SAMPLES))
        table = fit_ngrams(list(samples)).astype(np.float16)

    def held_out(corpora: list[Corpus]) -> calibration.HeldOut:
        return calibration.score_held_out(corpora, name, runtime, draft.columns[name], table)

    dev = held_out(data.dev[name])
    head, weight = calibration.fit_blend(head, dev, task.by_length)
    traffic = held_out(data.read(name, task.traffic)) if task.traffic else dev
    if name == "authorship":
        people = [(group, held_out(data.read(name, group.sources))) for group in task.people]
        head = calibration.fit_authorship(head, weight, people, traffic, task.unsure_share)
    else:
        head = calibration.fit_confidence(head, traffic.scores(head, weight), task.unsure_share)
    reference = calibration.reference(head, traffic.scores(head, weight))
    return head.model_copy(update={"reference": reference}), table * np.float16(weight)
