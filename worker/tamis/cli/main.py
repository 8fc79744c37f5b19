"""The `tamis` command."""

import gc
import sys
from typing import Annotated

import typer

from tamis.cli import demo, doctor, label, methods, model, replay, review, topics, worker
from tamis.errors import TamisError

app = typer.Typer(
    help="Label comments and articles for authorship, emotion, sentiment and toxicity.",
    no_args_is_help=True,
    add_completion=False,
    # Rich's formatting would take longer to import than all the rest of `--help`.
    rich_markup_mode=None,
    # A traceback's local variables would hold users' text and passwords.
    pretty_exceptions_enable=False,
)
for commands in (label, demo, worker, topics, doctor, review, replay, model, methods):
    app.add_typer(commands.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"tamis {version('tamis')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version)
    ] = False,
) -> None:
    pass


def main() -> None:
    # Labels are many small objects without cycles; by default the collector would keep searching them.
    gc.set_threshold(50_000)
    try:
        app(prog_name="tamis")
    except TamisError as error:
        print(f"tamis: {error}", file=sys.stderr)
        sys.exit(2)
