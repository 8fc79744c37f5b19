"""The one pass over the input: writes the labels, and keeps what the figures need."""

from array import array
from collections.abc import Sequence
from contextlib import aclosing
from typing import BinaryIO

from tamis.core.bundle import Bundle
from tamis.core.engine import Engine, Windows
from tamis.core.labeller import Labeller
from tamis.engines.pool import EnginePool
from tamis.files.labelling import LabelledRow, label_rows
from tamis.files.overlap import BATCHES_AHEAD
from tamis.files.row import BadRow
from tamis.replay.analysis.answers import Answers
from tamis.replay.analysis.diversity import DiversityTally
from tamis.replay.input.facts import Facts, classes_of
from tamis.replay.input.gold import NO_CLASS
from tamis.replay.input.source import Faults, ProgressBar
from tamis.replay.input.spool import Spool
from tamis.replay.request import Request


class Scored:
    """`labellers` and `answers` hold the pipeline's and then, if there is one, its rival's."""

    def __init__(self, request: Request, engines: EnginePool, texts: Spool) -> None:
        pipelines = [request.pipeline, *filter(None, [request.against])]
        engine_for = _SharedEngines(engines).get if request.against else engines.get
        self.request = request
        self.labellers = [Labeller(pipeline, engine_for) for pipeline in pipelines]
        classes, faults = classes_of(labeller.plan for labeller in self.labellers), Faults()
        gold = request.source.open_gold(request.pipeline, classes, faults)
        gold.names.check("--baseline", request.baselines)
        self.facts = Facts(request.source, gold, faults, request.columns)
        self.answers = [
            {
                task: Answers(task, names, pipeline)
                for task, names in classes.items()
                if task in pipeline.tasks
            }
            for pipeline in pipelines
        ]
        self.baselines = {task: array("h") for task in request.baselines}
        self.is_original = array("b")
        self.diversity = DiversityTally()
        self.texts = texts

    async def read(self, labels: BinaryIO) -> None:
        request = self.request
        columns = [
            *request.columns,
            *request.baselines.values(),
            *([request.original.column] if request.original else []),
        ]
        with ProgressBar("Replaying") as progress:
            rows = request.source.rows(request.pipeline, columns, progress.read)
            async with aclosing(label_rows(rows, self.labellers, request.source.is_topic)) as batches:
                async for batch in batches:
                    lines: list[bytes] = []
                    for entry in batch:
                        if isinstance(entry, BadRow):
                            self.facts.faults.report(entry)
                        else:
                            self._keep(entry)
                            lines += entry.outcomes[0].label.as_json(), b"\n"
                    labels.write(b"".join(lines))
                    progress.show(len(self.facts))
        self.facts.check()

    def _keep(self, entry: LabelledRow) -> None:
        row, labelled, facts = entry.row, entry.outcomes[0], self.facts
        truths = facts.add(row, labelled.prepared)
        for side, outcome in zip(self.answers, entry.outcomes, strict=True):
            for task, answers in side.items():
                answers.append(outcome.label.tasks[task])
        for task, column in self.request.baselines.items():
            predicted = NO_CLASS
            with facts.faults.of(row.line):
                predicted = facts.gold.names.read(task, column, row.fields)
            self.baselines[task].append(predicted)
        if self.request.original:
            self.is_original.append(self.request.original.holds(row.fields))
        author = None
        if truth := truths.get("authorship"):
            called = labelled.label.tasks["authorship"].label
            author = called if truth.gold == NO_CLASS else facts.classes["authorship"][truth.gold]
        self.diversity.add(labelled, author)
        self.texts.append(row.item.text)


class _SharedEngines:
    def __init__(self, engines: EnginePool) -> None:
        self._engines = engines
        self._shared: dict[str, Engine] = {}

    def get(self, bundle: Bundle) -> Engine:
        return self._shared.setdefault(bundle.digest, _Remembering(self._engines.get(bundle)))


class _Remembering:
    """Two pipelines that differ only in thresholds need the model to read each batch just once."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._recent: dict[tuple[str, ...], Windows] = {}

    async def score(self, texts: Sequence[str]) -> Windows:
        if (windows := self._recent.pop(key := tuple(texts), None)) is None:
            windows = self._recent[key] = await self._engine.score(texts)
            if len(self._recent) > 2 * BATCHES_AHEAD:
                del self._recent[next(iter(self._recent))]
        return windows

    async def check(self) -> None:
        await self._engine.check()

    async def close(self) -> None:
        """The pool closes the engine."""
