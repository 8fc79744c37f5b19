"""The model that training starts from: a bundle, or a Hugging Face encoder with fresh heads."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from transformers import AutoModel, AutoTokenizer

from tamis.core.bundle import MANIFEST, Bundle, Head
from tamis.core.records import CLASSES
from tamis.core.shipped import DEFAULT_MODEL
from tamis.core.thresholds import Band
from tamis.engines.encoder import load_ngrams
from tamis.engines.network import Network
from tamis.engines.windows import TOKENIZER
from tamis.errors import TamisError
from tamis.training.recipe import Recipe


@dataclass(frozen=True)
class Start:
    network: Network
    tokenizer: Tokenizer
    heads: dict[str, Head]
    ngrams: NDArray[np.float16] | None = None
    digest: str | None = None  # of a bundle


def load_start(recipe: Recipe) -> Start:
    path = DEFAULT_MODEL if recipe.base == "default" else Path(recipe.base)
    return _from_bundle(Bundle.open(path), recipe) if (path / MANIFEST).exists() else _from_hub(recipe)


def _from_bundle(bundle: Bundle, recipe: Recipe) -> Start:
    if bundle.manifest.architecture != "encoder":
        raise TamisError(
            f"{bundle.title} is a {bundle.manifest.architecture} bundle, which cannot be trained on"
        )
    if missing := recipe.tasks.keys() - bundle.manifest.heads.keys():
        raise TamisError(
            f"{bundle.title} has no head for {', '.join(sorted(missing))}; start from an encoder"
        )
    tokenizer = Tokenizer.from_file(str(bundle.path / TOKENIZER))
    network = Network.from_bundle(bundle)
    return Start(network, tokenizer, bundle.manifest.heads, load_ngrams(bundle), bundle.digest)


def _from_hub(recipe: Recipe) -> Start:
    try:
        encoder = AutoModel.from_pretrained(recipe.base, dtype=torch.float32)
        tokenizer = AutoTokenizer.from_pretrained(recipe.base).backend_tokenizer
    except (OSError, ValueError) as error:
        raise TamisError(f"{recipe.base} is neither a bundle nor an encoder that loads: {error}") from None
    heads = {
        task: Head(
            classes=list(classes),
            # One toxic passage makes a text toxic, however much else there is.
            pooling="max" if task == "toxicity" else "mean",
            thresholds=[Band(decide={})],
        )
        for task, classes in CLASSES.items()
        if task in recipe.tasks
    }
    return Start(Network(encoder, sum(len(head.classes) for head in heads.values())), tokenizer, heads)
