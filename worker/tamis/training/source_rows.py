"""The rows that a recipe's source stands for: filtered, joined to their labels, and with slots filled."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from random import Random

from tamis.core.records import fingerprint
from tamis.errors import TamisError
from tamis.files.rows import BadRow, Row, read_rows
from tamis.training.recipe import Patterns, Source

DEV_SHARE = 0.2
_FILLINGS = 6
_SLOT = re.compile(r"\{(\w+)\}")


def source_rows(source: Source, skip: Patterns) -> Iterator[Row]:
    rows = (row for row in _whole_file(source.path) if _is_wanted(row.fields, source, skip))
    labelled = _with_labels(rows, source.labels) if source.labels else rows
    return _filled(labelled, source.fill) if source.fill else labelled


def lower_case_names(fields: Mapping[str, object]) -> dict[str, object]:
    return {name.strip().lower(): value for name, value in fields.items()}


def _whole_file(path: Path) -> Iterator[Row]:
    for row in read_rows(path):
        if isinstance(row, BadRow):
            raise TamisError(f"{path}: {row}")
        yield Row(row.line, lower_case_names(row.fields))


def _is_wanted(fields: Mapping[str, object], source: Source, skip: Patterns) -> bool:
    def matches(column: str, patterns: list[str]) -> bool:
        return any(fnmatchcase(str(fields.get(column)), pattern) for pattern in patterns)

    if any(matches(*rule) for rule in (*skip.items(), *source.skip.items())):
        return False
    if not all(matches(*rule) for rule in source.only.items()):
        return False
    if source.part == "all":
        return True
    # Whole threads are held out, or the model would be judged on topics that it has learnt.
    thread = fields.get("thread_id") or fields.get("group") or fields.get("text")
    held_out = int(fingerprint(str(thread)), 16) % 1000 < 1000 * DEV_SHARE
    return held_out == (source.part == "dev")


def _with_labels(rows: Iterator[Row], path: Path) -> Iterator[Row]:
    """A row for each label. The source's own answers are dropped: they may not hold for an excerpt."""
    by_id = defaultdict(list)
    for line, label in _whole_file(path):
        if label.get("id") in (None, ""):
            raise TamisError(f"{path}: line {line}: there is no `id` to tie the label to a text")
        by_id[str(label["id"])].append((line, label))
    any_tied = False
    for row in rows:
        for line, label in by_id.get(str(row.fields.get("id")), ()):
            any_tied = True
            text = row.fields.get("text")
            match label.get("span"), text:
                case [int(start), int(end)], str(whole) if 0 <= start < end <= len(whole):
                    text = whole[start:end]
                case span, _ if span not in (None, ""):
                    raise TamisError(f"{path}: line {line}: `span` is not a [start, end] within the text")
            yield Row(row.line, {"kind": row.fields.get("kind"), **label, "text": text})
    if not any_tied:
        raise TamisError(f"{path}: no label has the `id` of a row of its source")


def _filled(rows: Iterator[Row], fill: Mapping[str, list[str]]) -> Iterator[Row]:
    random = Random(0)

    def word(slot: re.Match[str]) -> str:
        return random.choice(fill[slot[1]]) if slot[1] in fill else slot[0]

    for row in rows:
        frame = row.fields.get("text")
        for _ in range(_FILLINGS):
            text = _SLOT.sub(word, frame) if isinstance(frame, str) else frame
            yield Row(row.line, {**row.fields, "text": text})
