"""Lexical diversity. It is published, and never decides anything."""

import math
import string
from collections.abc import Sequence
from operator import itemgetter

import regex

from tamis.core.records import Lexical

MATTR_WINDOW = 100
MTLD_THRESHOLD = 0.72

# As in `lexicalrichness`, so that figures compare with published ones: digits and hyphens vanish, and other
# punctuation separates words.
_DROPPED = string.digits + "-"
_SEPARATORS = string.punctuation.replace("-", "")
_ASCII_WORDS = str.maketrans(_SEPARATORS, " " * len(_SEPARATORS), _DROPPED)
# Scripts that are written without spaces are counted by character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[\p{{L}}&&[{_UNSPACED}]]\p{{M}}*|(?:[\p{{L}}--[{_UNSPACED}]]\p{{M}}*)+", regex.V1)

# The places of a word and of its next use. A list of them is in the order of the latter.
_Repeat = tuple[int, int]
_EARLIER = itemgetter(0)


def split_words(text: str) -> list[str]:
    spaced = text.lower().translate(_ASCII_WORDS)
    return spaced.split() if spaced.isascii() else _WORD.findall(spaced)


def measure(words: Sequence[str]) -> Lexical:
    """Every figure follows from where words repeat, and most words do not, so only the repeats are walked."""
    count = len(words)
    last_seen: dict[str, int] = {}
    repeats: list[_Repeat] = []
    for position, word in enumerate(words):
        if word in last_seen:
            repeats.append((last_seen[word], position))
        last_seen[word] = position
    types = len(last_seen)
    return Lexical(
        words=count,
        types=types,
        ttr=round(types / count, 4) if count else None,
        cttr=cttr(types, count),
        mattr=round(_mattr(repeats, count), 4) if count >= MATTR_WINDOW else None,
        mtld=round(_mtld_both_ways(repeats, count), 4) if count else None,
    )


def cttr(types: int, words: int) -> float | None:
    return round(types / math.sqrt(2 * words), 4) if words else None


def _mattr(repeats: list[_Repeat], count: int) -> float:
    """Each repeat costs a type in the windows that hold both its places."""
    windows = count - MATTR_WINDOW + 1
    lost = 0
    for earlier, later in repeats:
        if later - earlier < MATTR_WINDOW:
            # Conditional expressions are much cheaper here than `min` and `max`.
            first = later - MATTR_WINDOW + 1 if later >= MATTR_WINDOW else 0
            lost += (earlier + 1 if earlier < windows else windows) - first
    return (windows * MATTR_WINDOW - lost) / (windows * MATTR_WINDOW)


def _mtld_both_ways(repeats: list[_Repeat], count: int) -> float:
    if not repeats:
        return count
    end = count - 1
    backwards = [
        (end - later, end - earlier) for earlier, later in sorted(repeats, key=_EARLIER, reverse=True)
    ]
    return (_mtld(repeats, count) + _mtld(backwards, count)) / 2


def _mtld(repeats: list[_Repeat], count: int) -> float:
    factors = 0.0
    start = repeated = 0
    for earlier, later in repeats:
        if earlier >= start:
            repeated += 1
            length = later - start + 1
            if (length - repeated) / length <= MTLD_THRESHOLD:
                factors += 1
                start, repeated = later + 1, 0
    if length := count - start:
        factors += (1 - (length - repeated) / length) / (1 - MTLD_THRESHOLD)
    return count / (factors or 1)
