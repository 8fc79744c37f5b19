"""Small real runs, on made-up texts whose class is plain from one word."""

import io
import json
from random import Random

import numpy as np
import pytest
from rich.console import Console
from typer.testing import CliRunner

from tamis.cli.main import app
from tamis.core.bundle import Bundle
from tamis.core.pipeline import TaskPolicy
from tamis.core.route import Route
from tamis.core.schema import load_yaml
from tamis.core.shipped import DEFAULT_MODEL
from tamis.engines.runtime import open_runtime
from tamis.errors import TamisError
from tamis.training import loop
from tamis.training.recipe import Recipe
from tamis.training.train import train

WORDS = "the council road plan tax school vote river budget bus is was will not very new old good bad".split()  # noqa: SIM905


def made_up(count, marker, seed=0):
    random = Random(f"{marker}{seed}")
    return [" ".join([marker, *random.choices(WORDS, k=21), marker]) + "." for _ in range(count)]


def write(path, texts, **columns):
    with path.open("a") as file:
        file.writelines(json.dumps({"text": text, **columns}) + "\n" for text in texts)
    return str(path)


def scores(bundle, task, texts, backend="onnx"):
    return Route.of(task, bundle, TaskPolicy()).scores(open_runtime(bundle, backend, 1).run(texts))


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


def test_a_teacher_passes_on_its_tasks_beside_another_and_is_not_asked_twice(tmp_path):
    path = tmp_path / "a.jsonl"
    write(path, made_up(100, "walrus"), toxicity="toxic", sentiment="positive", emotion="fear")
    write(path, made_up(100, "teapot"), toxicity="non_toxic", sentiment="negative", emotion="joy")
    sources = {"train": [{"path": path, "part": "train"}], "dev": [{"path": path, "part": "dev"}]}
    shares = {"toxicity": 1, "sentiment": 1}
    recipe = Recipe(
        name="pupil",
        base="sentence-transformers/all-MiniLM-L6-v2",
        layers=1,
        ngrams=False,
        batch_tokens=400,
        learning_rate=5e-4,
        # Another family, with another tokenizer and with heads in another order than these tasks.
        teacher={
            "base": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
            "learning_rate": 1e-4,
            "batch_tokens": 400,
            "stages": [{"tokens": 10_000, "tasks": shares}],
        },
        stages=[{"tokens": 15_000, "passes": 2, "tasks": shares | {"emotion": 1}}],
        tasks=dict.fromkeys(["toxicity", "emotion", "sentiment"], sources),
    )
    first, second = Console(file=io.StringIO()), Console(file=io.StringIO())
    bundle = train(recipe, tmp_path / "model", first, work=tmp_path / "work")
    again = train(recipe, tmp_path / "again", second, work=tmp_path / "work")

    fresh = made_up(10, "teapot", seed=1) + made_up(10, "walrus", seed=1)
    assert scores(bundle, "toxicity", fresh).argmax(axis=1).tolist() == [0] * 10 + [1] * 10
    assert scores(bundle, "sentiment", fresh).argmax(axis=1).tolist() == [0] * 10 + [2] * 10
    assert scores(bundle, "emotion", fresh).argmax(axis=1).tolist() == [3] * 10 + [2] * 10
    assert json.loads((bundle.path / "config.json").read_text())["num_hidden_layers"] == 1
    assert "teacher" in first.file.getvalue() and "teacher" not in second.file.getvalue()
    assert again.digest == bundle.digest


def test_a_teacher_cannot_learn_a_task_that_has_no_data():
    sources = {"train": [{"path": "unread"}], "dev": [{"path": "unread"}]}
    with pytest.raises(ValueError, match=r"emotion must be under both tasks and teacher\.stages"):
        Recipe(
            name="pupil",
            teacher={"base": "unread", "stages": [{"tokens": 1, "tasks": {"toxicity": 1, "emotion": 1}}]},
            stages=[{"tokens": 1, "tasks": {"toxicity": 1}}],
            tasks={"toxicity": sources},
        )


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
