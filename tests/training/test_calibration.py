"""What training fits on held-out texts."""

import numpy as np
import pytest
from scipy.special import expit

from tamis.core.bundle import Head
from tamis.core.engine import Windows
from tamis.core.route import SCORE_DIGITS
from tamis.core.thresholds import Band, decide
from tamis.training.calibration import HeldOut, fit_authorship, fit_blend, fit_confidence
from tamis.training.recipe import People

LEANS = np.random.default_rng(0).uniform(-12, 12, 40).tolist()


def alike(lean, count=50):
    """Human texts whose logits all lean so far to the second class."""
    logits, ones = np.tile(np.float32([0, lean]), (count, 1)), np.ones(count, np.int32)
    windows = Windows(ones, np.zeros((count, 2), np.int32), logits)
    return HeldOut(windows, np.zeros_like(logits), 0 * ones, 30 * ones, ones)


def label(head, texts):
    published = texts.scores(head, 0).round(SCORE_DIGITS)[0].tolist()
    return decide(dict(zip(head.classes, published, strict=True)), 30, head.thresholds)


def test_texts_that_all_score_alike_are_not_all_sent_to_review():
    head = Head(classes=["non_toxic", "toxic"], thresholds=[Band(decide={})])
    for lean in LEANS:
        texts = alike(lean)
        fitted = fit_confidence(head, texts.scores(head, 0), unsure_share=0.1)
        assert label(fitted, texts) == head.classes[lean > 0], lean


def test_people_who_all_score_alike_are_called_human():
    head = Head(classes=["human", "machine"], thresholds=[Band(decide={})])
    for lean in LEANS:
        texts = alike(lean)
        fitted = fit_authorship(head, 0, [(People(sources=[{"path": "unread"}]), texts)], texts, 0.1)
        assert label(fitted, texts) == "human", lean


@pytest.mark.parametrize(("power", "by_length", "found"), [(0.4, True, 0.4), (0, True, 0), (0.4, False, 0)])
def test_how_confidence_grows_with_length_is_found_when_asked_for(power, by_length, found):
    random, ones = np.random.default_rng(0), np.ones(10_000, np.int32)
    leans, lengths = random.normal(0, 2, len(ones)), random.choice([150, 1_200], len(ones))
    gold = random.random(len(ones)) < expit(leans / 2 * (lengths / 150) ** power)
    logits = np.float32([0 * leans, leans]).T
    windows = Windows(ones, np.c_[0 * ones, lengths], logits)
    dev = HeldOut(windows, np.zeros_like(logits), gold.astype(int), ones, ones)
    head, _ = fit_blend(Head(classes=["no", "yes"], thresholds=[Band(decide={})]), dev, by_length)
    assert head.length_power == found
    assert not by_length or head.temperature == pytest.approx(2, rel=0.1)
