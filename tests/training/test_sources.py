import json

import pytest

from tamis.errors import TamisError
from tamis.training.examples import read_examples
from tamis.training.recipe import Source


@pytest.fixture
def file(tmp_path):
    def write(name, *rows):
        (path := tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return write


def read(**source):
    return [(one.text, one.target) for one in read_examples(Source(**source), "toxicity", {})]


def test_labels_kept_apart_replace_the_source_s_own_and_may_name_an_excerpt(file):
    texts = file(
        "texts.jsonl",
        {"id": 1, "text": "Fine. You fool.", "label": "toxic"},
        {"id": 2, "text": "Never labelled.", "label": "toxic"},
    )
    labels = file(
        "labels.jsonl",
        {"id": "1", "span": [0, 5], "toxicity": "non_toxic"},
        {"id": 1, "toxicity": {"Non-toxic": 1, "toxic": 3}},
        {"id": 1, "sentiment": "negative"},
        {"id": 3, "toxicity": "toxic"},
    )
    assert read(path=texts, labels=labels) == [("Fine.", (1, 0)), ("Fine. You fool.", (0.25, 0.75))]


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ({"toxicity": "toxic"}, "line 1: there is no `id`"),
        ({"id": "c-1", "toxicity": "toxic"}, "no label has the `id` of a row"),
        ({"id": 1, "span": [2, 99], "toxicity": "toxic"}, "line 1: `span` is not"),
        ({"id": 1, "span": "0-2", "toxicity": "toxic"}, "line 1: `span` is not"),
        ({"id": 1, "toxicity": {"toxic": "high"}}, "share of toxic is not a number"),
        ({"id": 1, "toxicity": {"toxic": -1}}, "share of toxic is not a number"),
        ({"id": 1, "toxicity": {"rude": 1}}, "'rude' is not a class"),
    ],
)
def test_a_bad_label_is_refused_with_the_cause(file, label, message):
    with pytest.raises(TamisError, match=message):
        read(path=file("texts.jsonl", {"id": 1, "text": "Hello."}), labels=file("labels.jsonl", label))


def test_slots_are_filled_in_several_ways_and_other_braces_stay(file):
    frames = file("frames.jsonl", {"text": "I like {pets} {a lot} {x}.", "label": "non_toxic"})
    texts = {text for text, _ in read(path=frames, fill={"pets": ["cats", "dogs"]})}
    assert texts == {"I like cats {a lot} {x}.", "I like dogs {a lot} {x}."}


def test_doubt_spreads_part_of_the_answer(file):
    [(_, target)] = read(path=file("texts.jsonl", {"text": "Fool.", "label": "toxic"}), doubt=0.2)
    assert target == pytest.approx((0.1, 0.9))
