"""Prepare, score, route: the one path from items to labels, shared by every interface."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tamis.core import lexical
from tamis.core.bundle import Bundle
from tamis.core.decode import BadRecord
from tamis.core.engine import Engine, EngineFailed, EngineUnavailable, Windows
from tamis.core.pipeline import Pipeline
from tamis.core.plan import Plan
from tamis.core.prepare import Prepared, prepare
from tamis.core.records import Item, Kind, Label, Reading, TaskResult, fingerprint, label_id, status_of
from tamis.core.route import Route

_HARMLESS_TEXT = "Is the engine working?"


class Labelled(NamedTuple):
    item: Item
    prepared: Prepared
    label: Label


class _Judgement(NamedTuple):
    tasks: dict[str, TaskResult]
    read: Reading
    model: str


class Labeller:
    def __init__(self, pipeline: Pipeline, engine_for: Callable[[Bundle], Engine]) -> None:
        self.pipeline = pipeline
        self.plan = Plan(pipeline)
        self.engines = {digest: engine_for(bundle) for digest, bundle in self.plan.bundles.items()}

    async def label(self, items: Sequence[Item], versions: Sequence[int]) -> list[Labelled | BadRecord]:
        """One outcome for each item, in order. `label.thread` is left to whoever holds the thread state.

        Raises `EngineUnavailable` when the batch should be tried again later.
        """
        texts = [prepare(item.text) for item in items]
        by_variant = defaultdict(list)
        for index, text in enumerate(texts):
            by_variant[self.plan.variant(text.language)].append(index)
        judged: dict[int, _Judgement | BadRecord] = {}
        for variant, indexes in by_variant.items():
            outcomes = await self._judge_apart_on_failure([texts[index] for index in indexes], variant)
            judged.update(zip(indexes, outcomes, strict=True))
        return [
            self._assemble(item, version, texts[index], judged[index])
            for index, (item, version) in enumerate(zip(items, versions, strict=True))
        ]

    def retraction(self, kind: Kind, item_id: str, version: int) -> Label:
        """The label that follows a deletion."""
        model, policy = self.plan.model(), self.plan.policy
        return Label(
            label_id=label_id(f"{kind}:{item_id}", version, None, model, policy),
            id=item_id,
            kind=kind,
            version=version,
            revision=None,
            status="retracted",
            tasks={},
            model=model,
            policy=policy,
        )

    async def score(self, route: Route, normalised_texts: Sequence[str]) -> Windows:
        windows = await self.engines[route.bundle.digest].score(normalised_texts)
        if not np.isfinite(windows.logits).all():
            raise EngineFailed("the model returned a score that is not a number")
        return windows

    async def _judge_apart_on_failure(
        self, texts: Sequence[Prepared], variant: str | None
    ) -> Sequence[_Judgement | BadRecord]:
        try:
            return await self._judge(texts, variant)
        except EngineFailed:
            await self._blame_the_engine_if_broken(variant)
        if len(texts) > 1:
            middle = len(texts) // 2
            first = await self._judge_apart_on_failure(texts[:middle], variant)
            return [*first, *await self._judge_apart_on_failure(texts[middle:], variant)]
        try:
            # The first failure may have been the end of an outage, and the second the start of one.
            return await self._judge(texts, variant)
        except EngineFailed as error:
            await self._blame_the_engine_if_broken(variant)
            return [BadRecord("engine_failed", str(error))]

    async def _blame_the_engine_if_broken(self, variant: str | None) -> None:
        try:
            await self._judge([prepare(_HARMLESS_TEXT)], variant)
        except EngineFailed as error:
            raise EngineUnavailable(f"the engine fails on every text: {error}") from error

    async def _judge(self, texts: Sequence[Prepared], variant: str | None) -> list[_Judgement]:
        routes = self.plan.routes(variant)
        one_for_each_bundle = {route.bundle.digest: route for route in routes.values()}
        strings = [text.text for text in texts]
        answers = await asyncio.gather(
            *(self.score(route, strings) for route in one_for_each_bundle.values())
        )
        windows = dict(zip(one_for_each_bundle, answers, strict=True))
        results = [
            (task, list(route.results(route.scores(windows[route.bundle.digest]), texts)))
            for task, route in routes.items()
        ]
        counts = np.max([answer.counts for answer in answers], axis=0).tolist()
        read = np.min([_characters_read(answer) for answer in answers], axis=0).tolist()
        model = self.plan.model(variant)
        return [
            _Judgement(
                {task: of_task[index] for task, of_task in results},
                Reading(
                    windows=counts[index],
                    share=round(read[index] / len(text.text), 4) if text.text else 1.0,
                    folded=text.folded,
                ),
                model,
            )
            for index, text in enumerate(texts)
        ]

    def _assemble(
        self, item: Item, version: int, text: Prepared, judged: _Judgement | BadRecord
    ) -> Labelled | BadRecord:
        if isinstance(judged, BadRecord):
            return judged
        revision = fingerprint(item.text)
        label = Label(
            label_id=label_id(item.key, version, revision, judged.model, self.plan.policy),
            id=item.id,
            kind=item.kind,
            thread_id=item.thread_id,
            version=version,
            revision=revision,
            status=status_of(judged.tasks),
            language=text.language,
            tasks=judged.tasks,
            lexical=lexical.measure(text.words),
            read=judged.read,
            model=judged.model,
            policy=self.plan.policy,
            text=item.text if self.pipeline.include_text else None,
        )
        return Labelled(item, text, label)


def _characters_read(windows: Windows) -> list[int]:
    read: list[int] = np.add.reduceat(windows.spans[:, 1] - windows.spans[:, 0], windows.starts).tolist()
    return read
