"""Opens a file of any supported format, and yields its rows."""

import gzip
import io
import shutil
import tempfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from functools import lru_cache
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import BinaryIO, cast

from tamis.core.decode import BadRecord
from tamis.errors import TamisError
from tamis.files.columns import locate
from tamis.files.json_text import is_aside, read_json_lines, read_json_values
from tamis.files.lines import Line, pieces
from tamis.files.row import BadRow, Row
from tamis.files.table import LINES_ABOVE_HEADER, is_header, read_table

__all__ = ["STANDARD_INPUT", "BadRow", "Row", "read_rows"]

STANDARD_INPUT = "-"
# Asking a file for its position is a system call, and hands the GIL to another thread.
_ROWS_BETWEEN_REPORTS = 64
_GZIP_START = b"\x1f"
_PARQUET_START = b"PAR1\x15"
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_TABLE_SUFFIXES = {".csv", ".tsv", ".tab"}


def read_rows(
    source: str | Path,
    required: Collection[str] = ("text",),
    optional: Collection[str] = (),
    on_progress: Callable[[float], None] | None = None,
) -> Iterator[Row | BadRow]:
    """Stream a file, or standard input for `-`.

    The columns named here appear under these spellings, whatever their letter case in the file. A table's
    header is the first line with all of `required`. `on_progress` hears what share of the file has been read.
    """
    is_piped = str(source) == STANDARD_INPUT
    wanted = (*required, *optional)
    try:
        # Not `sys.stdin`, whose lock would hang the interpreter's exit while a thread waits to read.
        with open(0 if is_piped else source, "rb", closefd=not is_piped) as file:
            size = Path(source).stat().st_size if on_progress and not is_piped and file.seekable() else 0
            for count, row in enumerate(_read(file, Path(source), required, optional)):
                if on_progress and size and count % _ROWS_BETWEEN_REPORTS == 0:
                    on_progress(file.tell() / size)
                yield _respell(row, wanted) if isinstance(row, Row) else row
    except (OSError, EOFError, zlib.error) as error:
        raise TamisError(f"{source}: {getattr(error, 'strerror', None) or error}") from None
    except TamisError as error:
        raise type(error)(f"{'standard input' if is_piped else source}: {error}") from None


def _read(
    file: io.BufferedReader, path: Path, required: Collection[str], optional: Collection[str]
) -> Iterator[Row | BadRow]:
    with ExitStack() as stack:
        data = (
            stack.enter_context(gzip.GzipFile(fileobj=file)) if file.peek(1).startswith(_GZIP_START) else file
        )
        if data.peek(len(_PARQUET_START)).startswith(_PARQUET_START):
            from tamis.files.parquet import read_parquet

            whole = cast(BinaryIO, data)
            if data is not file or not file.seekable():
                # Parquet's index is at its end.
                whole = stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(data, whole)
            yield from read_parquet(whole, required)
        else:
            text = io.TextIOWrapper(data, encoding="utf-8-sig", errors="surrogateescape")
            suffix = Path(path.name.lower().removesuffix(".gz")).suffix
            yield from _read_text(stack.enter_context(text), suffix, required, optional)


def _read_text(
    text: io.TextIOWrapper, suffix: str, required: Collection[str], optional: Collection[str]
) -> Iterator[Row | BadRow]:
    rest = dropwhile(lambda line: is_aside(line.text), pieces(text))
    if (first := next(rest, None)) is None:
        return
    lines, start = chain([first], rest), first.text.strip()
    if suffix in _TABLE_SUFFIXES and not start.startswith('{"'):
        yield from read_table(lines, required, optional)
    elif start == "{" or (start.startswith("[") and (suffix == ".json" or start[1:].lstrip()[:1] in "{]")):
        yield from read_json_values(lines)
    elif start.startswith("{") or suffix in _JSON_SUFFIXES:
        yield from read_json_lines(lines)
    else:
        # The first line may be a table's header or title, or a bad row of JSON Lines. Later ones tell.
        seen: list[Line] = []
        for line in islice(lines, LINES_ABOVE_HEADER):
            seen.append(line)
            if line.text.startswith("{") or is_header(line.text, required):
                break
        lines = chain(seen, lines)
        is_json = seen[-1].text.startswith("{")
        yield from read_json_lines(lines) if is_json else read_table(lines, required, optional)


def _respell(row: Row, wanted: tuple[str, ...]) -> Row | BadRow:
    try:
        spellings = _other_spellings(tuple(row.fields), wanted)
    except TamisError as error:
        return BadRow(row.line, BadRecord("invalid_item", str(error)))
    if not spellings:
        return row
    return row._replace(fields={**row.fields, **{name: row.fields[key] for name, key in spellings.items()}})


@lru_cache(maxsize=16)
def _other_spellings(present: tuple[str, ...], wanted: tuple[str, ...]) -> dict[str, str]:
    return {name: key for name, key in locate(present, wanted).items() if name != key}
