"""`tamis replay` and `tamis calibrate`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tamis.cli.input_options import (
    BAD_ROWS_STATUS,
    FILE_HELP,
    FieldOption,
    KindOption,
    PipelineOption,
    adapt_pipeline,
    choose_pipeline,
    pairs,
)
from tamis.errors import TamisError

if TYPE_CHECKING:
    from tamis.core.pipeline import Pipeline
    from tamis.replay.input.source import Source

MISSED_STATUS = 3

app = typer.Typer()


def _option(metavar: str, text: str, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, **limits)


Many = list[str] | None
File = Annotated[
    str | None, typer.Argument(help=f"{FILE_HELP} Leave it out with --topic.", show_default=False)
]
Model = Annotated[
    str | None, typer.Option(metavar="FOLDER", help="A model bundle, in place of the pipeline's.")
]
Where = Annotated[Many, _option("COLUMN=VALUE", "Only such rows; != works too. Repeatable.")]
ItemsPerDay = Annotated[
    float | None, _option("N", "Your volume; by default, from the timestamps.", min=0.001)
]
Topic = Annotated[str | None, _option("NAME", "Read this topic in place of a file.", "--topic")]
Since = Annotated[str | None, _option("TIME", "From a time in UTC, or an age such as 7d or 12h.")]
Until = Annotated[str | None, _option("TIME", "Up to, but not including, this time.")]
Offsets = Annotated[Many, _option("FIRST-LAST", "As 100-199, or 2:100-199 for one partition. Repeatable.")]
Gold = Annotated[Many, _option("TASK=COLUMN", "Right answers. authorship=@human gives every row that class.")]
Verdicts = Annotated[Path | None, _option("FILE", "From `tamis review export`, matched by id and text.")]
Classes = Annotated[
    Many, _option("VALUE=CLASS", "What a value means, as in 1=machine. Repeatable.", "--class")
]


@app.command()
def replay(
    file: File = None,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="For the report, figures and labels.")] = Path(
        "replay"
    ),
    kind: KindOption = None,
    pipeline: PipelineOption = None,
    model: Model = None,
    field: FieldOption = None,
    where: Where = None,
    items_per_day: ItemsPerDay = None,
    topic: Topic = None,
    since: Since = None,
    until: Until = None,
    offsets: Offsets = None,
    gold: Gold = None,
    verdicts: Verdicts = None,
    classes: Classes = None,
    against: Annotated[str | None, _option("PATH", "Another pipeline file or model bundle.")] = None,
    baseline: Annotated[Many, _option("TASK=COLUMN", "Another system's labels, to score too.")] = None,
    fail_under: Annotated[Many, _option("TASK.FIGURE=N", "A gate, as sentiment.f1=0.7.")] = None,
    fail_over: Annotated[Many, _option("TASK.FIGURE=N", "A gate, as authorship.ece=0.05.")] = None,
    by: Annotated[Many, _option("COLUMN", "Slice by this column too. Repeatable.")] = None,
    compare: Annotated[Many, _option("COLUMN=A,B", "Test confidence between two slices.")] = None,
    paired: Annotated[
        str | None, _option("COLUMN", "Groups an original and its rewrites.", "--pairs")
    ] = None,
    original: Annotated[str | None, _option("COLUMN=VALUE", "Marks each group's original.")] = None,
    machine_share: Annotated[Many, _option("SHARE", "For the precision to expect. Repeatable.")] = None,
    chat_items: Annotated[int, _option("N", "Texts sent to TAMIS_CHAT_URL, for each task.", min=0)] = 100,
) -> None:
    """Show what a model and its thresholds would have done to past traffic.

    The exit status is 1 after bad rows, and 3 if a gate fails.
    """
    import asyncio

    from tamis.replay import run
    from tamis.replay.gates import Gate, parse_number
    from tamis.replay.input.cells import Condition
    from tamis.replay.models import rival
    from tamis.replay.output.terminal import show
    from tamis.replay.request import MACHINE_SHARES, Request

    chosen = _pipeline(pipeline, kind, model)
    compared = {
        name: [it.strip() for it in two.split(",")] for name, two in pairs("--compare", compare).items()
    }
    if any(
        len({value.casefold() for value in values}) != 2 or len(values) != 2 for values in compared.values()
    ):
        raise TamisError("--compare: expected two values, as in label=sarcastic,not_sarcastic")
    shares = [parse_number("--machine-share", text) for text in machine_share or []]
    if not all(0 < share < 1 for share in shares):
        raise TamisError("--machine-share: expected a share between 0 and 1, such as 0.05 or 5%")
    if original and not paired:
        raise TamisError("--original needs --pairs")
    limits = [(text, True) for text in fail_under or []] + [(text, False) for text in fail_over or []]
    request = Request(
        source=_source(file, topic, since, until, offsets, gold, verdicts, classes, where, items_per_day),
        pipeline=adapt_pipeline(chosen, kind, field),
        out=out,
        against=rival(chosen, against) if against else None,
        baselines=pairs("--baseline", baseline),
        by=by or [],
        compare=compared,
        pairs=paired,
        original=Condition.parse("--original", original) if original else None,
        machine_shares=shares or MACHINE_SHARES,
        chat_items=chat_items,
        gates=[Gate.parse(text, is_floor, chosen.tasks, bool(against)) for text, is_floor in limits],
    )
    metrics = asyncio.run(run.replay(request))
    show(metrics)
    print(f"Report: {out / run.REPORT}")
    _finish(metrics.bad_rows, missed=not all(gate.passed for gate in metrics.gates))


@app.command()
def calibrate(
    file: File = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The new pipeline.")] = Path("calibrated.yaml"),
    kind: KindOption = None,
    pipeline: PipelineOption = None,
    model: Model = None,
    field: FieldOption = None,
    false_positive_rate: Annotated[Many, _option("RATE", "For authorship, or as TASK=RATE.")] = None,
    accuracy: Annotated[Many, _option("SHARE", "On kept items of each task, or as TASK=SHARE.")] = None,
    review_budget: Annotated[Many, _option("SHARE", "Of items, for each task, or as TASK=SHARE.")] = None,
    reviews_per_day: Annotated[Many, _option("N", "For all tasks together, or as TASK=N.")] = None,
    bands: Annotated[str, _option("WORDS", "Where the length bands start.")] = "0,40,80,160",
    confidence: Annotated[float, _option("P", "That the rate holds in a band.", min=0.5, max=0.9999)] = 0.95,
    holdout: Annotated[float, _option("SHARE", "Kept out of the fit, to check it.", min=0.05, max=0.9)] = 0.3,
    where: Where = None,
    items_per_day: ItemsPerDay = None,
    topic: Topic = None,
    since: Since = None,
    until: Until = None,
    offsets: Offsets = None,
    gold: Gold = None,
    verdicts: Verdicts = None,
    classes: Classes = None,
) -> None:
    """Fit temperature and thresholds to your own traffic, and write a new pipeline file.

    The exit status is 1 after bad rows, and 3 if the held-out items miss a target.
    """
    import asyncio

    from tamis.replay.calibration import run
    from tamis.replay.calibration.targets import Targets

    chosen = _pipeline(pipeline, kind, model)
    if not all(start.strip().isdecimal() for start in bands.split(",")):
        raise TamisError("--bands: expected numbers of words, as in 0,40,80")
    request = run.Request(
        source=_source(file, topic, since, until, offsets, gold, verdicts, classes, where, items_per_day),
        pipeline=chosen,
        reading=adapt_pipeline(chosen, kind, field),
        targets=Targets.parse(
            chosen, false_positive_rate or [], accuracy or [], review_budget or [], reviews_per_day or []
        ),
        out=out,
        band_starts=sorted({0, *map(int, bands.split(","))}),
        confidence=confidence,
        holdout=holdout,
    )
    result = asyncio.run(run.calibrate(request))
    run.show(result, out)
    _finish(result.bad_rows, result.misses_a_target)


def _pipeline(source: str | None, kind: KindOption, model: str | None) -> "Pipeline":
    from tamis.core.pipeline import load_pipeline
    from tamis.replay.models import with_model

    pipeline = load_pipeline(source) if source else choose_pipeline(None, kind, None)
    return with_model(pipeline, model) if model else pipeline


def _source(
    file: str | None,
    topic: str | None,
    since: str | None,
    until: str | None,
    offsets: Many,
    gold: Many,
    verdicts: Path | None,
    classes: Many,
    where: Many,
    items_per_day: float | None,
) -> "Source":
    from tamis.replay.input.cells import Condition
    from tamis.replay.input.source import Source

    if bool(file) == bool(topic):
        raise TamisError("name either a FILE or a --topic")
    if file and (since or until or offsets):
        raise TamisError("--since, --until and --offsets are for a --topic")
    if topic:
        from tamis.replay.input.kafka_range import KafkaRange

    return Source(
        origin=file or KafkaRange.parse(topic or "", since, until, offsets or []),
        gold=pairs("--gold", gold),
        verdicts=verdicts,
        aliases=[alias for text in classes or [] for alias in pairs("--class", [text]).items()],
        where=[Condition.parse("--where", text) for text in where or []],
        items_per_day=items_per_day,
    )


def _finish(bad_rows: int, missed: bool) -> None:
    if bad_rows:
        print(f"tamis: faults in the input: {bad_rows:,}", file=sys.stderr)
    raise typer.Exit(MISSED_STATUS if missed else BAD_ROWS_STATUS if bad_rows else 0)
