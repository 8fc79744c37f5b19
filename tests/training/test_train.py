"""Small real runs, on made-up texts whose class is plain from one word."""

import io
import json

import numpy as np
import pytest
from rich.console import Console
from typer.testing import CliRunner

from tamis.cli.main import app
from tamis.core.bundle import Bundle
from tamis.core.schema import load_yaml
from tamis.core.shipped import DEFAULT_MODEL
from tamis.errors import TamisError
from tamis.training import loop
from tamis.training.recipe import Recipe
from tamis.training.train import train
from tests.training.made_up import made_up, scores, write


def test_the_default_model_learns_a_site_and_keeps_its_other_tasks(tmp_path):
    people = write(tmp_path / "old.jsonl", made_up(1_400, "walrus"))
    machines = write(tmp_path / "new.jsonl", made_up(150, "teapot"), label="machine")
    arguments = ["train", machines, "--human", people, "--out", str(tmp_path / "model"), "--tokens", "25000"]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)

    bundle, default = Bundle.open(tmp_path / "model"), Bundle.open(DEFAULT_MODEL)
    assert result.stdout == f"site@{bundle.digest}\n"
    assert not (tmp_path / "model.training").exists()
    fresh = made_up(20, "walrus", seed=1) + made_up(20, "teapot", seed=1)
    assert scores(bundle, "authorship", fresh).argmax(axis=1).tolist() == [0] * 20 + [1] * 20
    assert bundle.manifest.heads["authorship"].thresholds[0].decide["machine"] >= 0.5
    assert bundle.manifest.heads["toxicity"] == default.manifest.heads["toxicity"]
    others = [*fresh[:3], "You stupid idiot.", "Thanks, a lovely piece."]
    assert np.abs(scores(bundle, "toxicity", others) - scores(default, "toxicity", others)).max() < 0.1
    with pytest.raises(TamisError, match="never overwritten"):
        CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_an_encoder_is_distilled_and_an_interrupted_run_resumes(tmp_path, monkeypatch):
    write(tmp_path / "a.jsonl", made_up(100, "walrus"), label="toxic")
    path = write(tmp_path / "a.jsonl", made_up(100, "teapot"), label="non_toxic")
    recipe = Recipe(
        name="small",
        base="sentence-transformers/all-MiniLM-L6-v2",
        layers=1,
        feed_forward=512,
        dropout=0.1,
        ngrams=False,
        batch_tokens=400,
        stages=[{"tokens": 9_000, "tasks": {"toxicity": 1}}],
        tasks={
            "toxicity": {"train": [{"path": path, "part": "train"}], "dev": [{"path": path, "part": "dev"}]}
        },
    )

    class Interrupting(Console):
        def print(self, *objects, **options):
            if objects and str(objects[0]).startswith("Saved step 3 "):
                raise KeyboardInterrupt
            super().print(*objects, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
        train(recipe, tmp_path / "model", Interrupting(file=io.StringIO()))
    console = Console(file=io.StringIO())
    bundle = train(recipe, tmp_path / "model", console)

    assert "Resuming at step 3 " in console.file.getvalue()
    shape = json.loads((bundle.path / "config.json").read_text())
    assert (shape["num_hidden_layers"], shape["intermediate_size"]) == (1, 512)
    fresh = made_up(10, "teapot", seed=1) + made_up(10, "walrus", seed=1)
    for backend in ("onnx", "torch"):
        assert scores(bundle, "toxicity", fresh, backend).argmax(axis=1).tolist() == [0] * 10 + [1] * 10


def test_tasks_may_be_a_file_whose_paths_are_relative_to_itself(tmp_path):
    (tmp_path / "data").mkdir()
    recipe, tasks = tmp_path / "recipe.yaml", tmp_path / "data" / "tasks.yaml"
    recipe.write_text("{name: a, stages: [{tokens: 1, tasks: {emotion: 1}}], tasks: data/tasks.yaml}")
    with pytest.raises(TamisError, match=r"tasks\.yaml: No such file"):
        load_yaml(recipe, Recipe)
    tasks.write_text("emotion: {train: [{path: a.csv}]}")
    with pytest.raises(TamisError, match=r"tasks\.yaml: emotion\.dev"):
        load_yaml(recipe, Recipe)
    tasks.write_text("emotion: {train: [{path: a.csv}], dev: [{path: b.csv}]}")
    assert load_yaml(recipe, Recipe).tasks["emotion"].dev[0].path == tasks.with_name("b.csv")


@pytest.mark.parametrize(
    ("columns", "message"), [({}, "has no labels"), ({"label": "machine"}, "has only `machine` rows")]
)
def test_unfit_data_is_refused_with_the_cause(tmp_path, columns, message):
    path = write(tmp_path / "a.jsonl", made_up(30, "teapot"), **columns)
    with pytest.raises(TamisError, match=message):
        CliRunner().invoke(app, ["train", path, "--out", str(tmp_path / "model")], catch_exceptions=False)
