"""Options that several commands share."""

import os
from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from tamis.cli.input_options import KindOption, adapt_pipeline
from tamis.errors import TamisError

if TYPE_CHECKING:
    from tamis.core.pipeline import Pipeline

Pipelines = Annotated[
    list[str] | None,
    typer.Option(
        "--pipeline",
        "-p",
        metavar="FILE",
        help="A pipeline file, or `comments` or `articles` for a shipped one. Repeat it for several. "
        "By default those in TAMIS_PIPELINES, separated by commas, or else both shipped ones.",
        show_default=False,
    ),
]


def read_pipelines(sources: list[str] | None) -> "list[Pipeline]":
    from tamis.core.pipeline import SHIPPED_PIPELINES, load_pipeline

    listed = [source.strip() for source in os.environ.get("TAMIS_PIPELINES", "").split(",") if source.strip()]
    return [load_pipeline(source) for source in sources or listed or SHIPPED_PIPELINES.values()]


def load_pipelines(sources: list[str] | None) -> "list[Pipeline]":
    """Pipelines that can run side by side."""
    pipelines = read_pipelines(sources)
    inputs = [pipeline.topics.input for pipeline in pipelines]
    roles = {(topic, role) for pipeline in pipelines for role, topic in pipeline.topics}
    if name := _repeated([pipeline.name for pipeline in pipelines]):
        raise TamisError(f"name: two pipelines are named {name}")
    if topic := _repeated(inputs):
        raise TamisError(f"topics.input: two pipelines read {topic}")
    if topic := _repeated([topic for topic, _ in roles]):
        raise TamisError(f"topics: {topic} has one role in one pipeline and another role in another")
    return pipelines


def for_file(pipelines: "list[Pipeline]", kind: KindOption, fields: list[str] | None) -> "Pipeline":
    """The pipeline whose kind and field mapping apply to a file's rows, after `--kind` and `--field`."""
    from tamis.broker.items import pipeline_for

    return adapt_pipeline(pipeline_for(kind, pipelines), kind, fields)


def _repeated(names: list[str]) -> str | None:
    name, count = Counter(names).most_common(1)[0]
    return name if count > 1 else None
