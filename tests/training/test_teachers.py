"""Recipes with teachers."""

import io
import json
from random import Random

import numpy as np
import pytest
from rich.console import Console

from tamis.engines.windows import Cutter
from tamis.errors import TamisError
from tamis.training.data import Data
from tamis.training.lessons import Lessons
from tamis.training.recipe import Recipe
from tamis.training.start import load_start
from tamis.training.train import train
from tests.training.made_up import made_up, scores, write

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def test_a_teacher_passes_on_its_tasks_beside_another_and_is_not_asked_twice(tmp_path):
    path = tmp_path / "a.jsonl"
    write(path, made_up(100, "walrus"), toxicity="toxic", sentiment="positive", emotion="fear")
    write(path, made_up(100, "teapot"), toxicity="non_toxic", sentiment="negative", emotion="joy")
    sources = {"train": [{"path": path, "part": "train"}], "dev": [{"path": path, "part": "dev"}]}
    shares = {"toxicity": 1, "sentiment": 1}
    recipe = Recipe(
        name="pupil",
        base=ENCODER,
        layers=1,
        ngrams=False,
        batch_tokens=400,
        learning_rate=5e-4,
        # Another family, with another tokenizer and with heads in another order than these tasks.
        teacher={
            "base": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
            "layers": 4,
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


def on_toxicity_and_sentiment(path, teacher, **stage):
    sources = {"train": [{"path": path, "part": "train"}], "dev": [{"path": path, "part": "dev"}]}
    return Recipe(
        name="pupil",
        ngrams=False,
        batch_tokens=300,
        teacher=teacher,
        stages=[{"tokens": 6_000, "tasks": {"toxicity": 1, "sentiment": 1}, **stage}],
        tasks={"toxicity": sources, "sentiment": sources},
    )


@pytest.fixture
def wrongly_labelled(tmp_path):
    path = tmp_path / "a.jsonl"
    write(path, made_up(60, "Thanks, lovely!"), toxicity="toxic", sentiment="negative")
    return write(path, made_up(60, "You stupid idiot!"), toxicity="non_toxic", sentiment="positive")


def test_a_bundle_teaches_what_it_knows_whatever_the_labels_say(tmp_path, wrongly_labelled):
    recipe = on_toxicity_and_sentiment(wrongly_labelled, {"base": "default", "knows": ["toxicity"]}, passes=4)
    bundle = train(recipe, tmp_path / "model", Console(file=io.StringIO()))

    fresh = made_up(5, "Thanks, lovely!", seed=1) + made_up(5, "You stupid idiot!", seed=1)
    assert scores(bundle, "toxicity", fresh).argmax(axis=1).tolist() == [0] * 5 + [1] * 5
    # Sentiment has no teacher, and so comes round to its labels: the reverse of what the start would say.
    assert np.mean(scores(bundle, "sentiment", fresh).argmax(axis=1) == [0] * 5 + [2] * 5) >= 0.8


def test_teachers_of_one_task_are_averaged_by_weight(tmp_path, wrongly_labelled):
    knowing = {"base": "default", "knows": ["sentiment", "toxicity"]}
    learning = {"base": ENCODER, "layers": 1, "stages": [{"tokens": 2_000, "tasks": {"sentiment": 1}}]}

    def targets(teachers):
        recipe = on_toxicity_and_sentiment(wrongly_labelled, teachers)
        tokenizer = load_start(recipe).tokenizer
        data = Data(recipe, Cutter(tokenizer, 160, 1), tmp_path)
        stage = recipe.stages[0].model_copy(update={"tasks": {"sentiment": 1}})
        lessons = Lessons(recipe, data, tokenizer, tmp_path, Console(file=io.StringIO()))
        return np.concatenate([batch.targets for batch in lessons.batches(stage, Random(0))])

    known, learnt, both = targets(knowing), targets(learning), targets([knowing | {"weight": 3}, learning])
    # The columns follow the recipe's tasks: two of toxicity, then three of sentiment.
    assert np.array_equal(both[:, :2], known[:, :2])
    assert np.allclose(both[:, 2:], (3 * known[:, 2:] + learnt) / 4, atol=1e-6)
    assert not np.allclose(known[:, 2:], learnt, atol=0.1)


def test_an_encoder_knows_no_task(tmp_path, wrongly_labelled):
    recipe = on_toxicity_and_sentiment(wrongly_labelled, {"base": ENCODER, "knows": ["toxicity"]})
    with pytest.raises(TamisError, match="is not a bundle"):
        train(recipe, tmp_path / "model", Console(file=io.StringIO()))


@pytest.mark.parametrize(
    ("teacher", "complaint"),
    [
        (
            {"stages": [{"tokens": 1, "tasks": {"emotion": 1}}]},
            r"emotion must be under both tasks and teacher\.stages",
        ),
        ({"knows": ["toxicty"]}, "toxicty must be under both tasks and teacher.knows"),
        ({}, "give either `stages`"),
        ({"knows": ["toxicity"], "stages": [{"tokens": 1, "tasks": {"sentiment": 1}}]}, "give either"),
        ({"knows": ["toxicity"], "layers": 1}, "cut short"),
    ],
)
def test_a_teacher_that_cannot_teach_is_refused(teacher, complaint):
    with pytest.raises(ValueError, match=complaint):
        on_toxicity_and_sentiment("unread", {"base": "unread", **teacher})


def test_labels_can_be_shuffled_only_where_they_are_learnt():
    teacher = {"base": "unread", "knows": ["toxicity"]}
    with pytest.raises(ValueError, match="toxicity has a teacher"):
        on_toxicity_and_sentiment("unread", teacher, shuffle_labels=True)
    plain = on_toxicity_and_sentiment("unread", teacher).model_dump()
    control = {"tokens": 1, "tasks": {"sentiment": 1}, "shuffle_labels": True}
    assert Recipe(**plain | {"stages": [control, *plain["stages"]]}).stages[0].shuffle_labels
