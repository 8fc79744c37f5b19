"""Reads a recipe's sources into labelled examples."""

import random
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tamis.core.normalise import normalise
from tamis.core.records import CLASSES
from tamis.errors import TamisError
from tamis.files.rows import Row, read_rows
from tamis.training.recipe import Patterns, Source
from tamis.training.source_rows import lower_case_names, source_rows

# A class, and its share of the answer.
Vote = tuple[str, object]
# A model that refuses, or chats about its task, is not posing as a commenter.
_CHAT_ABOUT_THE_TASK = re.compile(
    r"\W*((sure|certainly)[,!] here|here(['’]s| is| are) (an?|the|my|your)\b[^.\n]*:|title:|a concise review"
    r"|I (apologi[sz]e|cannot|can['’]t (help|assist|provide|fulfill))|I['’]m sorry, but)|.*\bas an AI\b",
    re.IGNORECASE,
)


@dataclass
class Example:
    raw_text: str
    target: tuple[float, ...]  # a share for each of the task's classes
    kind: str

    @cached_property
    def text(self) -> str:
        return normalise(self.raw_text).text

    @property
    def gold(self) -> int:
        return self.target.index(max(self.target))


def read_examples(source: Source, task: str, skip: Patterns) -> list[Example]:
    examples = [example for row in source_rows(source, skip) if (example := _example(row, source, task))]
    if source.limit is not None and len(examples) > source.limit:
        return random.Random(0).sample(examples, source.limit)
    return examples


def tasks_labelled_in(path: Path) -> set[str]:
    """The tasks for which a file has answers."""
    rows = (lower_case_names(row.fields) for row in read_rows(path) if isinstance(row, Row))
    return {task for fields in rows for task in CLASSES if _answers(fields, task, only_if_named=True)}


def _answers(fields: Mapping[str, object], task: str, only_if_named: bool) -> list[Vote]:
    """From a column named for the task, else from `label`, which `task` or its own value ties to a task."""
    own_column = fields.get(task) not in (None, "")
    if not own_column and str(fields.get("task") or task).strip().lower() != task:
        return []
    given = [fields[task]] if own_column else [fields.get("label")]
    if not own_column and isinstance(several := fields.get("labels"), list):
        given += several
    pairs = given[0].items() if isinstance(given[0], dict) else [(name, 1) for name in given]
    votes = [
        (re.sub("[ -]", "_", str(name).strip().lower()), share)
        for name, share in pairs
        if name not in (None, "") and share
    ]
    if only_if_named and not own_column and not fields.get("task"):
        # Two tasks have a class `neutral`, so it names neither.
        return [(name, share) for name, share in votes if name in CLASSES[task] and name != "neutral"]
    return votes


def _example(row: Row, source: Source, task: str) -> Example | None:
    classes, fields, place = CLASSES[task], row.fields, f"{source.path}: line {row.line}"
    presumed = source.presume or (classes[0] if source.labelled_by else None)
    votes = [(presumed, 1.0)] if presumed else _answers(fields, task, only_if_named=False)
    if not votes:
        return None
    shares = dict.fromkeys(classes, 0.0)
    for name, share in votes:
        if name not in classes:
            raise TamisError(f"{place}: {name[:40]!r} is not a class of {task} ({', '.join(classes)})")
        if not isinstance(share, int | float) or share < 0:
            raise TamisError(f"{place}: the share of {name} is not a number of 0 or more")
        shares[name] += share
    text = fields.get("text")
    if not isinstance(text, str):
        raise TamisError(f"{place}: there is no text in a column `text`")
    if not text.strip() or (votes[0][0] == "machine" and _CHAT_ABOUT_THE_TASK.match(text[:300])):
        return None
    scale, floor = (1 - source.doubt) / sum(shares.values()), source.doubt / len(classes)
    target = tuple(floor + scale * share for share in shares.values())
    return Example(text, target, str(fields.get("kind") or "comment").strip().lower())
