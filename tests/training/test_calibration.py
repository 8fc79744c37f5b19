"""Thresholds fitted for a review budget."""

import numpy as np

from tamis.core.bundle import Head
from tamis.core.thresholds import Band, decide
from tamis.training.calibration import fit_confidence


def test_texts_that_all_score_alike_are_not_all_sent_to_review():
    scores = {"non_toxic": 0.99028, "toxic": 0.00972}
    head = Head(classes=list(scores), thresholds=[Band(decide={})])
    fitted = fit_confidence(head, np.array([list(scores.values())] * 50), unsure_share=0.1)
    assert decide(scores, 30, fitted.thresholds) == "non_toxic"
