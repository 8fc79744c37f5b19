"""`tamis label`"""

import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from tamis.cli.input_options import (
    BAD_ROWS_STATUS,
    FILE_HELP,
    FieldOption,
    KindOption,
    PipelineOption,
    choose_pipeline,
)

if TYPE_CHECKING:
    from tamis.core.pipeline import Pipeline

app = typer.Typer()


@app.command()
def label(
    file: Annotated[str, typer.Argument(help=FILE_HELP)],
    kind: KindOption = None,
    pipeline: PipelineOption = None,
    field: FieldOption = None,
) -> None:
    """Label a file's items, and print the labels as JSON Lines in input order.

    A bad row is reported with its line and skipped, and the exit status is then 1.
    """
    import asyncio

    try:
        labelled, bad = asyncio.run(_print_labels(file, choose_pipeline(pipeline, kind, field)))
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python flushes once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return
    if bad:
        print(f"tamis: {bad} of {labelled + bad} rows could not be labelled", file=sys.stderr)
        raise typer.Exit(BAD_ROWS_STATUS)
    if not labelled:
        print("tamis: the input holds no items", file=sys.stderr)


async def _print_labels(file: str, pipeline: "Pipeline") -> tuple[int, int]:
    from contextlib import aclosing

    from tamis.core.labeller import Labeller
    from tamis.engines.pool import EnginePool
    from tamis.files.items import read_items
    from tamis.files.labelling import label_rows
    from tamis.files.row import BadRow

    labelled = bad = 0
    async with (
        EnginePool() as engines,
        aclosing(label_rows(read_items(file, pipeline), [Labeller(pipeline, engines.get)])) as batches,
    ):
        async for batch in batches:
            lines = []
            for entry in batch:
                if isinstance(entry, BadRow):
                    bad += 1
                    print(f"tamis: {entry}", file=sys.stderr)
                else:
                    lines.append(entry.outcomes[0].label.as_json() + b"\n")
            labelled += len(lines)
            sys.stdout.buffer.write(b"".join(lines))
            sys.stdout.buffer.flush()
    return labelled, bad
