"""The rule that turns a task's scores into a decision or an abstention."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import AfterValidator, Field

from tamis.core.schema import Section, Share


class Band(Section):
    """From `min_words` on, the score that each class needs. A class left out is never decided."""

    min_words: int = Field(0, ge=0)
    decide: dict[str, Share]


def _ascend_from_zero(bands: list[Band]) -> list[Band]:
    starts = [band.min_words for band in bands]
    if starts[:1] != [0] or starts != sorted(set(starts)):
        raise ValueError("bands must start at min_words 0 and ascend")
    return bands


Bands = Annotated[list[Band], AfterValidator(_ascend_from_zero)]


def decide(scores: Mapping[str, float], words: int, bands: Sequence[Band]) -> str | None:
    """The likeliest class among those that reach their threshold, or None."""
    for band in reversed(bands):
        if words >= band.min_words:
            best, highest = None, -1.0
            for name, needed in band.decide.items():
                if needed <= (score := scores[name]) > highest:
                    best, highest = name, score
            return best
    return None
