from collections import Counter
from itertools import islice
from random import Random

import numpy as np
import pytest

from tamis.engines import ngrams
from tamis.engines.network import batches_by_length
from tamis.errors import TamisError
from tamis.training.examples import Example, read_examples, tasks_labelled_in
from tamis.training.recipe import Source
from tamis.training.sampling import Corpus, draw_authorship, draw_balanced

HUMAN, MACHINE = (1.0, 0.0), (0.0, 1.0)


def texts(count, sentences, target):
    random = Random(count)
    return [
        Example("Five words make one sentence. " * random.randint(*sentences), target, "comment")
        for _ in range(count)
    ]


def test_neither_numbers_nor_length_give_the_author_away():
    corpora = [Corpus(texts(900, (1, 8), HUMAN), 1), Corpus(texts(50, (4, 30), MACHINE), 1)]
    lengths = {HUMAN: [], MACHINE: []}
    for text, target in islice(draw_authorship(corpora, 0.65, Random(0)), 2_000):
        lengths[target].append(len(text.split()))

    assert len(lengths[HUMAN]) == len(lengths[MACHINE])
    assert np.mean(lengths[HUMAN]) == pytest.approx(np.mean(lengths[MACHINE]), rel=0.1)


def test_classes_of_wholly_different_lengths_are_still_drawn():
    corpora = [Corpus(texts(9, (1, 1), HUMAN) + texts(9, (30, 30), MACHINE), 1)]
    assert {target for _, target in islice(draw_authorship(corpora, 1, Random(0)), 4)} == {HUMAN, MACHINE}


@pytest.mark.parametrize(("balance", "share"), [(0, 0.1), (0.5, 0.25), (1, 0.5)])
def test_balance_evens_out_the_classes(balance, share):
    corpus = Corpus(texts(90, (1, 1), HUMAN) + texts(10, (1, 1), MACHINE), 1)
    drawn = Counter(target for _, target in islice(draw_balanced([corpus], balance, Random(0)), 4_000))
    assert drawn[MACHINE] / 4_000 == pytest.approx(share, abs=0.03)


def test_batches_hold_every_window_once_within_the_budget():
    lengths = Random(0).choices(range(2, 161), k=500)
    batches = list(batches_by_length(lengths, 512))

    assert sorted(index for batch in batches for index in batch) == list(range(500))
    assert max(len(batch) * max(lengths[index] for index in batch) for batch in batches) <= 512


def test_ngrams_fall_in_the_buckets_that_stored_bundles_expect():
    assert ngrams.features([[101, 102]]).buckets.tolist() == [10345, 172359, 72229, 172359, 93712, 3893]


def test_a_windows_ngrams_do_not_depend_on_its_neighbours():
    alone = ngrams.features([[101, 7, 8, 102]]).buckets
    assert ngrams.features([[101, 5, 102], [101, 7, 8, 102]]).buckets[9:].tolist() == alone.tolist()
    # Stored bundles index their tables by these very buckets.
    assert alone[3:6].tolist() == [247535, 168887, 79068]


def test_labels_come_from_a_tasks_column_or_from_exported_verdicts(tmp_path):
    (tmp_path / "a.csv").write_text("Text;Toxicity;Sentiment\nHello;Non-toxic;\nIdiot;TOXIC;negative\n")
    (tmp_path / "b.jsonl").write_text(
        '{"text": "Hm", "task": "emotion", "label": "neutral"}\n'
        '{"text": "Hm", "task": "sentiment", "label": "positive"}\n'
    )

    def golds(name, task):
        return [example.gold for example in read_examples(Source(path=tmp_path / name), task, {})]

    assert tasks_labelled_in(tmp_path / "a.csv") == {"toxicity", "sentiment"}
    assert (golds("a.csv", "toxicity"), golds("a.csv", "sentiment")) == ([0, 1], [0])
    assert tasks_labelled_in(tmp_path / "b.jsonl") == {"emotion", "sentiment"}
    assert (golds("b.jsonl", "emotion"), golds("b.jsonl", "sentiment")) == ([6], [2])


def test_an_unknown_class_is_named_with_its_line(tmp_path):
    (tmp_path / "a.csv").write_text("text,authorship\nHello,human\nHi,robot\n")
    with pytest.raises(TamisError, match="line 3: 'robot' is not a class of authorship"):
        read_examples(Source(path=tmp_path / "a.csv"), "authorship", {})


def test_no_thread_is_on_both_sides_of_the_split(tmp_path):
    (tmp_path / "a.csv").write_text(
        "text,thread_id\n" + "".join(f"t{n % 50} c{n},{n % 50}\n" for n in range(200))
    )
    train, dev = (
        {
            example.text.split()[0]
            for example in read_examples(
                Source(path=tmp_path / "a.csv", part=part, presume="human"), "authorship", {}
            )
        }
        for part in ("train", "dev")
    )
    assert not train & dev and len(train) + len(dev) == 50 and 3 < len(dev) < 20
