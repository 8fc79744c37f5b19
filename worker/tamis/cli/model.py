"""Commands that make a model, serve it on Triton and describe its labels."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tamis.cli.options import Pipelines, read_pipelines
from tamis.errors import TamisError, describe, needs_extra

app = typer.Typer()


@app.command()
def train(
    out: Annotated[Path, typer.Option(help="The folder for the new bundle.")],
    files: Annotated[list[Path] | None, typer.Argument(help="Labelled files, or exported verdicts.")] = None,
    human: Annotated[list[Path] | None, typer.Option(help="A file of texts that people wrote.")] = None,
    base: Annotated[str, typer.Option(help="`default`, a bundle or a Hugging Face encoder.")] = "default",
    name: Annotated[str, typer.Option(help="The model's name in labels.")] = "site",
    language: Annotated[list[str] | None, typer.Option(help="The texts' language; `en` if absent.")] = None,
    tokens: Annotated[int | None, typer.Option(min=1, help="How long to train; else three passes.")] = None,
    seed: int = 0,
    recipe: Annotated[Path | None, typer.Option(help="A recipe file, in place of all the above.")] = None,
    work: Annotated[Path | None, typer.Option(help="Keep checkpoints in this folder.")] = None,
) -> None:
    """Train and calibrate a model. Run the same command again to resume."""
    if bool(recipe) == bool(files or human):
        raise TamisError("give either labelled files or --recipe")
    from pydantic import ValidationError
    from rich.console import Console

    from tamis.core.schema import load_yaml
    from tamis.training.own_data import recipe_for
    from tamis.training.recipe import Recipe

    with needs_extra("train"):
        from tamis.training.train import train as run

    try:
        plan = (
            load_yaml(recipe, Recipe)
            if recipe
            else recipe_for(
                files or [],
                human or [],
                name=name,
                base=base,
                languages=language or ["en"],
                tokens=tokens,
                seed=seed,
            )
        )
    except ValidationError as error:
        raise TamisError(describe(error)) from None
    print(run(plan, out, Console(stderr=True, markup=False, highlight=False), work).title)


@app.command()
def triton_repository(
    folder: Annotated[Path, typer.Argument(help="The model repository to write or add to.")],
    pipeline: Pipelines = None,
    gpu: Annotated[bool, typer.Option(help="Run on torch with CUDA, not on ONNX Runtime.")] = False,
    threads: Annotated[int | None, typer.Option(min=1, help="Cores for each model; else all.")] = None,
) -> None:
    """Write a Triton model repository for the pipelines' models, and print their names."""
    from tamis.core.plan import Plan
    from tamis.engines.triton_repository import add_model

    plans = map(Plan, read_pipelines(pipeline))
    for bundle in {digest: bundle for plan in plans for digest, bundle in plan.bundles.items()}.values():
        print(add_model(folder, bundle, gpu=gpu, threads=threads))


class Contract(StrEnum):
    item = "item"
    label = "label"
    pipeline = "pipeline"


@app.command()
def schema(contract: Contract) -> None:
    """Print the JSON Schema of an item, a label or a pipeline file."""
    import json

    from tamis.core.pipeline import Pipeline
    from tamis.core.records import Item, Label

    if contract is Contract.label:
        body = Label.model_json_schema(mode="serialization")
    else:
        body = (Item if contract is Contract.item else Pipeline).model_json_schema()
    print(json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **body}, indent=2))
