import numpy as np
import pytest
from scipy import special
from sklearn import metrics

from tamis.stats import classification, fitting, measures
from tamis.stats.bootstrap import Sample


@pytest.fixture
def random():
    return np.random.default_rng(1)


def draw_gold(random, scores):
    return (scores.cumsum(axis=1) < random.random((len(scores), 1))).sum(axis=1)


def test_a_known_temperature_is_found(random):
    logits = random.normal(size=(8000, 3)) * 4
    gold = draw_gold(random, special.softmax(logits / 2 + [0, 1, -1], axis=1))
    assert fitting.fit_temperature(logits, gold, bias=[0, 1, -1]) == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("count", [4, 100])
def test_examples_without_an_error_vouch_for_no_more_than_their_number(count):
    logits, gold = np.repeat([[3.0, 0.0], [0.0, 3.0]], count, axis=0), np.repeat([0, 1], count)
    odds = np.exp(3 / fitting.fit_temperature(logits, gold))
    assert odds == pytest.approx(count + 1, rel=0.01)


def test_the_false_positive_guarantee_holds_as_often_as_promised_and_no_more(random):
    # For uniform scores, the true rate of a threshold is one minus it.
    failures = np.mean([1 - fitting.threshold_for_rate(random.random(480), 0.01) > 0.01 for _ in range(1500)])
    assert 0.03 < failures < 0.065


def test_a_threshold_needs_enough_negatives_and_clears_ties():
    assert fitting.negatives_needed(0.01) == 299
    assert fitting.threshold_for_rate(np.full(298, 0.5), 0.01) is None
    assert fitting.threshold_for_rate(np.full(299, 0.5), 0.01) == 0.500001
    assert fitting.threshold_for_rate(np.ones(299), 0.01) is None


def test_thin_bands_join_a_neighbour():
    words = np.repeat([10, 50, 100, 200], [400, 100, 400, 100])
    assert fitting.merge_thin_bands(words, [0, 40, 80, 160], 299) == [0, 40]


def test_thresholds_for_accuracy_and_budget():
    confidences, correct = np.array([0.9, 0.8, 0.8, 0.6, 0.5]), np.array([1, 1, 0, 1, 0], bool)
    assert [fitting.threshold_for_accuracy(confidences, correct, it) for it in (0.9, 0.75, 0.6)] == [
        0.9,
        0.6,
        0.5,
    ]
    assert fitting.threshold_for_accuracy(confidences, ~correct, 0.9) is None
    assert [fitting.threshold_for_budget(confidences, it) for it in (0.1, 0.2, 0.6, 0.8)] == [
        0.5,
        0.6,
        0.8,
        0.9,
    ]


def test_calibration_error_and_true_positive_rate_by_hand():
    error = measures.expected_calibration_error(
        np.array([0.65, 0.65, 1.0, 0.9]), np.array([1, 0, 1, 1], bool)
    )
    assert error == pytest.approx(0.5 * 0.15 + 0.5 * 0.05)
    positive, scores = np.array([1, 0, 1, 0, 1, 0, 0], bool), np.array([9, 8, 7, 6, 5, 4, 3.0])
    assert [measures.true_positive_rate(positive, scores, it) for it in (0.1, 0.25, 0.5)] == [1 / 3, 2 / 3, 1]


def test_each_resample_is_what_scikit_learn_gives_on_it(random):
    scores = special.softmax(random.normal(size=(90, 3)) * 2, axis=1).round(2)
    gold, top = draw_gold(random, scores).clip(max=2), scores.argmax(axis=1)
    sample = Sample.of(np.arange(90) // 3).weighted(random.choice([1.0, 7.0], 90))
    agreed = classification.agreement(sample, gold, top, 3).overall
    ranking = classification.Ranking(sample, gold == 1, scores[:, 1])
    error = classification.calibration_error(sample, scores.max(axis=1), gold == top)
    for draw in range(6):
        weights = sample.weights * sample.drawn[sample.groups, draw]
        options = {"sample_weight": weights}
        pairs = [
            (agreed["accuracy"], metrics.accuracy_score(gold, top, **options)),
            (agreed["precision"], metrics.precision_score(gold, top, average="macro", **options)),
            (agreed["recall"], metrics.recall_score(gold, top, average="macro", **options)),
            (agreed["f1"], metrics.f1_score(gold, top, average="macro", **options)),
            (agreed["kappa"], metrics.cohen_kappa_score(gold, top, **options)),
            (agreed["mcc"], metrics.matthews_corrcoef(gold, top, **options)),
            (ranking.auroc(), metrics.roc_auc_score(gold == 1, scores[:, 1], **options)),
            (ranking.caught_at(0.05), measures.true_positive_rate(gold == 1, scores[:, 1], 0.05, weights)),
            (error, measures.expected_calibration_error(scores.max(axis=1), gold == top, weights)),
        ]
        assert [ours.draws[draw] for ours, _ in pairs] == pytest.approx([theirs for _, theirs in pairs])


def test_intervals_have_the_right_width_for_items_and_for_threads(random):
    flags = np.repeat(random.random(400) < 0.5, 25)
    for clusters, independent in ((np.arange(10_000) // 25, 400), (np.arange(10_000), 10_000)):
        share = Sample.of(clusters).share(flags)
        assert share.high - share.low == pytest.approx(2 * 1.96 * 0.5 / independent**0.5, rel=0.15)


def test_no_error_in_a_few_items_is_no_proof_of_none():
    share = Sample.of(np.arange(50)).share(np.zeros(50, bool))
    assert (share.value, share.low, share.high) == pytest.approx((0, 0, 0.0711), abs=1e-4)
    assert Sample.of(np.arange(50)).share(np.ones(50, bool)).low == pytest.approx(0.9289, abs=1e-4)
