"""Runs the core over a stream of rows, in order."""

from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import aclosing
from typing import NamedTuple

from tamis.core.decode import BadRecord
from tamis.core.labeller import Labelled, Labeller
from tamis.core.records import version_at
from tamis.core.threads import MemoryThreads
from tamis.files.items import ItemRow
from tamis.files.overlap import overlap
from tamis.files.row import BadRow


class LabelledRow(NamedTuple):
    """`outcomes` has one entry for each labeller."""

    row: ItemRow
    outcomes: list[Labelled]


def characters(row: ItemRow | BadRow) -> int:
    return len(row.item.text) if isinstance(row, ItemRow) else 0


async def label_rows(
    rows: Iterable[ItemRow | BadRow], labellers: Sequence[Labeller], lines_are_offsets: bool = False
) -> AsyncGenerator[list[LabelledRow | BadRow], None]:
    """Batches of labels, with their thread figures. From offsets, versions come out as the worker's do."""

    async def label(batch: list[tuple[int, ItemRow | BadRow]]) -> list[LabelledRow | BadRow]:
        good = [(position, row) for position, row in batch if isinstance(row, ItemRow)]
        versions = [version_at(row.line if lines_are_offsets else position) for position, row in good]
        answers = [await labeller.label([row.item for _, row in good], versions) for labeller in labellers]
        outcomes = zip(*answers, strict=True)
        return [row if isinstance(row, BadRow) else _join(row, next(outcomes)) for _, row in batch]

    threads = MemoryThreads()
    async with aclosing(overlap(enumerate(rows), lambda entry: characters(entry[1]), label)) as batches:
        async for batch in batches:
            for entry in batch:
                if isinstance(entry, LabelledRow):
                    thread = threads.count(entry.row.item, entry.outcomes[0].prepared.words)
                    figures = thread.figures if thread else None
                    for outcome in entry.outcomes:
                        outcome.label.thread = figures
            yield batch


def _join(row: ItemRow, outcomes: Sequence[Labelled | BadRecord]) -> LabelledRow | BadRow:
    labelled = []
    for outcome in outcomes:
        if isinstance(outcome, BadRecord):
            return BadRow(row.line, outcome)
        labelled.append(outcome)
    return LabelledRow(row, labelled)
