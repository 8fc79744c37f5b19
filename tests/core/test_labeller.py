import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from tamis.core.bundle import Head
from tamis.core.decode import BadRecord
from tamis.core.engine import EngineFailed, EngineUnavailable, Windows
from tamis.core.labeller import Labeller
from tamis.core.pipeline import TaskPolicy, load_pipeline
from tamis.core.records import CLASSES, Item, version_at
from tamis.core.route import pool
from tamis.core.shipped import DEFAULT_MODEL
from tamis.core.thresholds import Band, decide
from tamis.engines.pool import EnginePool
from tamis.training.examples import read_examples
from tamis.training.recipe import Source

SCHEMAS = Path(__file__).parents[2] / "docs" / "schemas"
LONG_ENOUGH = (
    "The council knew about the cracks in that bridge for ten years and did nothing, and now it wants us to "
    "pay twice for the repair."
)
NEVER = [Band(decide={})]


def pipeline_with(**tasks):
    pipeline = load_pipeline("comments")
    return pipeline.model_copy(update={"tasks": pipeline.tasks | tasks})


async def label(texts, pipeline=None, wrap=lambda engine: engine):
    async with EnginePool() as engines:
        labeller = Labeller(pipeline or pipeline_with(), lambda bundle: wrap(engines.get(bundle)))
        items = [Item(id=index, text=text) for index, text in enumerate(texts)]
        outcomes = await labeller.label(items, [version_at(index) for index in range(len(texts))])
    return [outcome if isinstance(outcome, BadRecord) else outcome.label for outcome in outcomes]


async def test_three_outcomes_and_only_the_unsure_wait():
    pipeline = pipeline_with(
        authorship=TaskPolicy(min_words=20, queue="authorship", thresholds=NEVER),
        emotion=TaskPolicy(thresholds=NEVER),
        sentiment=TaskPolicy(queue="sentiment", thresholds=[Band(decide={"neutral": 0})]),
        toxicity=TaskPolicy(thresholds=NEVER),
    )
    long, short, dutch = await label(
        [LONG_ENOUGH, "So true.", "Dit is een heel slecht plan van ons."], pipeline
    )

    def outcome(label, task):
        result = label.tasks[task]
        return result.label, result.abstained, result.reason, result.review

    assert outcome(long, "sentiment") == ("neutral", False, None, None)
    assert outcome(long, "authorship") == (None, True, "low_confidence", "waiting")
    assert outcome(long, "emotion") == (None, True, "low_confidence", None)
    assert outcome(short, "authorship") == (None, True, "too_short", None)
    assert outcome(dutch, "sentiment") == (None, True, "unsupported_language", None)
    assert [long.status, short.status, dutch.status] == ["in_review", "final", "final"]
    for task, result in dutch.tasks.items():
        assert tuple(result.scores) == CLASSES[task]
        assert sum(result.scores.values()) == pytest.approx(1, abs=1e-4)


async def test_the_default_model_gets_plain_cases_right():
    glad, rude = await label(
        ["Thank you so much, I love this wonderful article!", "Shut up, you stupid pathetic idiot."]
    )
    assert [glad.tasks[task].label for task in ("sentiment", "emotion", "toxicity")] == [
        "positive",
        "joy",
        "non_toxic",
    ]
    assert [rude.tasks[task].label for task in ("sentiment", "emotion", "toxicity")] == [
        "negative",
        "anger",
        "toxic",
    ]


async def test_the_default_model_lets_readers_talk_about_race_faith_and_sex(shared_data):
    name = "news-comments.dev.jsonl.gz"
    held_out = Source(
        path=shared_data / "authorship" / name, labels=DEFAULT_MODEL.parent / "data" / "model-labelled" / name
    )
    groups = re.compile(
        r"\b(black|white|racis|muslim|islam|jew|christian|gay|immigra|wom[ae]n)", re.IGNORECASE
    )
    civil = [
        example.raw_text
        for example in read_examples(held_out, "toxicity", {})
        if example.target[1] < 0.3 and groups.search(example.raw_text)
    ]
    # It calls 4% of them toxic, and 11% without the data on sensitive subjects.
    called = [one.tasks["toxicity"].label for one in await label(civil)]
    assert len(called) > 100 and called.count("toxic") / len(called) < 0.075


async def test_a_repeat_is_the_same_label_and_holds_no_text():
    first, again = await label([LONG_ENOUGH]), await label([LONG_ENOUGH])
    (edited,) = await label([LONG_ENOUGH + " Really."])

    assert first == again
    assert "council" not in first[0].model_dump_json()
    assert edited.label_id != first[0].label_id and edited.revision != first[0].revision


async def test_the_label_says_how_much_was_read_and_what_was_folded():
    whole, sampled, disguised, empty = await label(
        [LONG_ENOUGH * 20, LONG_ENOUGH * 800, LONG_ENOUGH.replace("o", "о"), "<p></p>"]
    )
    assert (whole.read.windows, whole.read.share) == (4, 1.0)
    assert sampled.read.windows == 64 and 0.4 < sampled.read.share < 0.5
    assert disguised.read.folded == ["look_alike"]
    assert disguised.tasks == (await label([LONG_ENOUGH]))[0].tasks
    assert {task.reason for task in empty.tasks.values()} == {"too_short"}


class Choking:
    def __init__(self, engine, on):
        self.engine, self.on = engine, on

    async def score(self, texts):
        if any(self.on in text for text in texts):
            raise EngineFailed("RuntimeError")
        return await self.engine.score(texts)


async def test_a_text_that_fails_the_engine_spares_its_batch_mates():
    outcomes = await label(["one", "poison", "three", "four", "poison"], wrap=lambda e: Choking(e, "poison"))
    assert [getattr(outcome, "cause", None) for outcome in outcomes] == [
        None,
        "engine_failed",
        None,
        None,
        "engine_failed",
    ]


async def test_an_engine_that_fails_on_everything_blames_no_text():
    with pytest.raises(EngineUnavailable):
        await label(["one", "two"], wrap=lambda engine: Choking(engine, ""))


@pytest.mark.parametrize(("pooling", "expected"), [("mean", [[1, 1], [5, 0]]), ("max", [[0, 3], [5, 0]])])
def test_pooling_over_windows(pooling, expected):
    logits = np.array([[2, 0], [0, 3], [1, 0], [5, 0]], np.float32)
    windows = Windows(np.array([3, 1]), np.zeros((4, 2)), logits)
    head = Head(classes=["no", "yes"], pooling=pooling, thresholds=NEVER)
    assert pool(head, logits, windows).tolist() == expected


def test_logits_grow_with_the_length_of_the_whole_text_within_bounds():
    spans = np.array([[0, 0], [0, 150], [0, 300], [300, 600], [0, 1_200], [0, 900_000]])
    windows = Windows(np.array([1, 1, 2, 1, 1]), spans, np.tile(np.float32([0, 1]), (6, 1)))
    head = Head(classes=["no", "yes"], length_power=0.5, thresholds=NEVER)
    assert pool(head, windows.logits, windows)[:, 1] == pytest.approx([1, 1, 2, 8**0.5, 8**0.5])


def test_a_head_that_ignores_length_keeps_the_fields_that_its_policy_is_named_by():
    head = Head(classes=["no", "yes"], thresholds=NEVER)
    assert set(head.model_dump()) == {"classes", "pooling", "temperature", "bias", "thresholds", "reference"}


@pytest.mark.parametrize(
    ("machine", "words", "expected"),
    [(0.95, 49, None), (0.95, 50, "machine"), (0.9, 50, "machine"), (0.2, 10, "human"), (0.5, 99, None)],
)
def test_thresholds_go_by_length(machine, words, expected):
    bands = [
        Band(decide={"human": 0.7, "machine": 0.99}),
        Band(min_words=50, decide={"human": 0.7, "machine": 0.9}),
    ]
    assert decide({"human": 1 - machine, "machine": machine}, words, bands) == expected


@pytest.mark.parametrize("contract", ["item", "label"])
async def test_the_published_schemas_are_current_and_true(contract):
    published = json.loads((SCHEMAS / f"{contract}.json").read_text())
    printed = subprocess.check_output([sys.executable, "-m", "tamis", "schema", contract])
    assert json.loads(printed) == published

    example = {"id": 81, "text": "Hi", "votes": 2}
    if contract == "label":
        example = json.loads((await label([LONG_ENOUGH]))[0].model_dump_json())
    jsonschema.validate(example, published)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(example | {"kind": "video"}, published)
