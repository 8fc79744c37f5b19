"""What is known of each item apart from the model's answers, in compact columns."""

import math
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC
from functools import cached_property
from typing import Self

import numpy as np

from tamis.core.decode import BadRecord
from tamis.core.plan import Plan
from tamis.core.prepare import Prepared
from tamis.core.records import CLASSES
from tamis.errors import TamisError
from tamis.files.items import ItemRow
from tamis.files.row import BadRow
from tamis.replay.input.cells import cell
from tamis.replay.input.gold import NO_CLASS, Gold, Truth, is_verdict
from tamis.replay.input.source import Faults, Source
from tamis.stats.arrays import Flags, Floats, Integers

MIN_THREADS = 10
_SECONDS_A_DAY = 86_400
_SHORTEST_SPAN_SECONDS = 3_600
_LONGEST_GAP_SECONDS = 30 * _SECONDS_A_DAY


def classes_of(plans: Iterable[Plan]) -> dict[str, list[str]]:
    """For the first plan's tasks: the contract's classes, and any other that a model has."""
    first, *others = plans
    classes = {task: dict.fromkeys(CLASSES.get(task, ())) for task in first.routes()}
    for plan in (first, *others):
        for language in (
            None,
            *(code for bundle in plan.bundles.values() for code in bundle.manifest.languages),
        ):
            for task in classes.keys() & plan.routes(language).keys():
                classes[task].update(dict.fromkeys(plan.routes(language)[task].head.classes))
    return {task: list(names) for task, names in classes.items()}


class Column:
    """A string for each item, stored as a number."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._numbers: dict[str, int] = {}
        self._codes = array("i")
        for value in values:
            self.append(value)

    def append(self, value: str) -> None:
        self._codes.append(self._numbers.setdefault(value, len(self._numbers)))

    @property
    def names(self) -> list[str]:
        return list(self._numbers)

    @property
    def codes(self) -> Integers:
        return np.array(self._codes, dtype=int)

    @property
    def filled(self) -> Flags:
        flags: Flags = self.codes != self._numbers.get("", -1)
        return flags


@dataclass(frozen=True)
class Truths:
    """The fields of `Truth`, for every item."""

    gold: Integers
    weight: Floats
    traffic: Floats
    sampled_as_unsure: Flags

    @classmethod
    def of(cls, flat: "array[float]") -> Self:
        gold, weight, traffic, unsure = np.array(flat).reshape(-1, len(Truth._fields)).T
        return cls(gold.astype(int), weight, traffic, unsure.astype(bool))

    @property
    def known(self) -> Flags:
        flags: Flags = self.gold != NO_CLASS
        return flags

    @property
    def only_unsure(self) -> bool:
        """Verdicts without audits show nothing of what the model was sure of."""
        return bool(self.known.any() and self.sampled_as_unsure[self.known].all())


class Facts:
    """Add every item first, then read the properties."""

    def __init__(self, source: Source, gold: Gold, faults: Faults, columns: Collection[str] = ()) -> None:
        self.source = source
        self.gold = gold
        self.faults = faults
        self.classes = gold.names.classes
        self.ids: list[str] = []
        self.lines = array("q")
        self.language, self.kind, self.thread = Column(), Column(), Column()
        self.columns = {name: Column() for name in columns}
        self.are_verdicts = False
        self._words = array("i")
        self._times = array("d")
        self._truths: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))

    def __len__(self) -> int:
        return len(self.ids)

    def add(self, row: ItemRow, text: Prepared) -> dict[str, Truth]:
        item, time = row.item, row.item.timestamp
        self.ids.append(item.id)
        self.lines.append(row.line)
        self.language.append(text.language or "")
        self.kind.append(item.kind)
        self.thread.append(item.thread_id or "")
        self._words.append(len(text.words))
        self._times.append(time.replace(tzinfo=time.tzinfo or UTC).timestamp() if time else math.nan)
        for name, column in self.columns.items():
            column.append(cell(row.fields, name))
        self.are_verdicts |= is_verdict(row)
        truths, faults = {}, {}
        for task in self.classes:
            try:
                truths[task] = self.gold.truth(task, row)
            except BadRecord as error:
                truths[task], faults[str(error)] = Truth(), error
            self._truths[task].fromlist([*truths[task]])
        for fault in faults.values():
            self.faults.report(BadRow(row.line, fault))
        return truths

    def check(self) -> None:
        if not len(self):
            raise TamisError(
                f"{self.source.name} holds no usable items{' that pass --where' * bool(self.source.where)}"
            )
        for task, column in self.source.gold.items():
            if not self.truths[task].known.any():
                raise TamisError(f"--gold {task}={column}: no row has a class of {task} in a column {column}")
        for name, values in self.columns.items():
            if not values.filled.any():
                raise TamisError(f"no row has a value in a column {name}")

    @cached_property
    def words(self) -> Integers:
        return np.array(self._words, dtype=int)

    @cached_property
    def truths(self) -> dict[str, Truths]:
        return {task: Truths.of(flat) for task, flat in self._truths.items()}

    def clusters(self, groups: Column | None = None) -> tuple[Integers, str]:
        """Items that are not independent share a number. Also says what the unit is."""
        items = Column(self.ids).codes
        for unit, column in (("group", groups), ("thread", self.thread)):
            if column is not None and column.filled.any():
                clusters = np.where(column.filled, column.codes, len(column.names) + items)
                if len(np.unique(clusters)) >= MIN_THREADS:
                    return clusters, unit
        return items, "item"

    @cached_property
    def items_per_day(self) -> float | None:
        if self.source.items_per_day or self.why_no_daily_rate:
            return self.source.items_per_day
        gaps = np.diff(np.unique(self._times))
        # A stray date, such as 1970 for "unknown", must not stretch the period.
        usual = gaps[gaps <= _LONGEST_GAP_SECONDS] if gaps.min() <= _LONGEST_GAP_SECONDS else gaps
        # Seven dates without a time have six gaps between them, and stand for seven days.
        span = usual.sum() + usual.mean()
        return float(next(iter(self.truths.values())).traffic.sum() * _SECONDS_A_DAY / span)

    @property
    def why_no_daily_rate(self) -> str | None:
        times = np.array(self._times)
        undated = np.flatnonzero(np.isnan(times))
        if self.are_verdicts:
            return "verdicts alone do not show the volume of traffic"
        if len(undated) == len(self):
            return "no item has a timestamp that can be read in only one way, such as 2026-03-01T08:00"
        if len(undated):
            return (
                f"{len(undated):,} timestamps are missing, or ambiguous like 01/02/2026 "
                f"(the first on line {self.lines[undated[0]]})"
            )
        return "the items span less than an hour" if np.ptp(times) < _SHORTEST_SPAN_SECONDS else None

    def notes(self) -> list[str]:
        notes = [
            f"Every {task} verdict is on an unsure item, so these figures say nothing of the confident ones. "
            "Set `audit_share` on the queue to sample those too."
            for task, truths in self.truths.items()
            if truths.only_unsure
        ]
        if unmatched := self.gold.verdicts_unmatched:
            notes.append(f"{unmatched:,} verdicts match no item's id and text, and were left out.")
        return notes
