"""The engine's whole job, from raw strings to finished scores, and the same texts as the peers get them."""

import asyncio

from tokenizers import Tokenizer

from tamis.core.normalise import normalise
from tamis.core.pipeline import load_pipeline
from tamis.core.plan import Plan
from tamis.engines.windows import TOKENIZER, Cutter

PLAN = Plan(load_pipeline("comments"))
(BUNDLE,) = PLAN.bundles.values()


async def finished_scores(engine, texts, batch):
    """With four batches under way, as `tamis label` has."""

    async def lane(starts):
        for start in starts:
            windows = await engine.score([normalise(text).text for text in texts[start : start + batch]])
            for route in PLAN.routes().values():
                route.scores(windows)

    starts = iter(range(0, len(texts), batch))
    await asyncio.gather(*(lane(starts) for _ in range(4)))


def in_windows(texts):
    """The peers would cut a long text off. They get it in our windows, ready cut, so all read the same."""
    tokenizer, manifest = Tokenizer.from_file(str(BUNDLE.path / TOKENIZER)), BUNDLE.manifest
    texts = [normalise(text).text for text in texts]
    cut = Cutter(tokenizer, manifest.window_tokens, manifest.max_windows).cut(texts)
    owners = [text for text, count in zip(texts, cut.counts, strict=True) for _ in range(count)]
    return [text[first:last] for text, (first, last) in zip(owners, cut.spans, strict=True)]
