"""Draws training examples so that neither source, kind nor length gives the class away."""

import re
from bisect import bisect
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from random import Random
from typing import NamedTuple

from tamis.engines.windows import Cutter, Ids
from tamis.training.examples import Example

_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_LENGTH_BANDS = (8, 14, 20, 28, 40, 56, 80, 110)
# Up to so many texts of one class wait for a partner of their length. Beyond that they are passed over.
_WAITING = 64
_PATIENCE = 200


class Corpus(NamedTuple):
    examples: list[Example]
    weight: float


class Sample(NamedTuple):
    text: str
    ids: Ids
    target: tuple[float, ...]


Draw = tuple[str, tuple[float, ...]]


def draw_balanced(corpora: Sequence[Corpus], balance: float, random: Random) -> Iterator[Draw]:
    """Each source by the square root of its size, its classes evened out as far as `balance` says."""
    piles = []
    for examples, weight in corpora:
        sizes = Counter(example.gold for example in examples)
        evened = {gold: size ** (1 - balance) for gold, size in sizes.items()}
        for gold, part in evened.items():
            share = weight * len(examples) ** 0.5 * part / sum(evened.values())
            piles.append(([example for example in examples if example.gold == gold], share))
    return ((example.text, example.target) for example in _deal(piles, random))


def draw_authorship(corpora: Sequence[Corpus], comment_share: float, random: Random) -> Iterator[Draw]:
    """Pairs of a human and a machine text, of one kind and of like length."""
    piles = defaultdict(list)
    for examples, weight in corpora:
        parts = defaultdict(list)
        for example in examples:
            parts[example.kind == "article", example.gold].append(example)
        for key, part in parts.items():
            piles[key].append((part, weight * len(part) ** 0.5))
    pairs = []
    for is_article in (False, True):
        # Where a kind lacks one class, texts of the other kind stand in.
        sides = [piles[is_article, gold] or piles[not is_article, gold] for gold in (0, 1)]
        pairs.append(_pair_by_length([_deal(side, random) for side in sides], random))
    while True:
        yield from next(pairs[random.random() >= comment_share])


def tokenise(draws: Iterator[Draw], cutter: Cutter, random: Random) -> Iterator[Sample]:
    """One window of each text."""
    while chunk := list(islice(draws, 256)):
        cut = cutter.cut([text for text, _ in chunk])
        for (text, target), count, end in zip(chunk, cut.counts, accumulate(cut.counts), strict=True):
            window = end - 1 - random.randrange(count)
            yield Sample(text[slice(*cut.spans[window])], cut.ids[window], target)


def sentences_of(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def _deal(piles: Sequence[tuple[list[Example], float]], random: Random) -> Iterator[Example]:
    """Chooses a pile by weight, and goes through all of it before any of its examples comes again."""
    left: list[list[Example]] = [[] for _ in piles]
    weights = list(accumulate(weight for _, weight in piles))
    while True:
        pile = random.choices(range(len(piles)), cum_weights=weights)[0]
        if not left[pile]:
            left[pile] = random.sample(piles[pile][0], len(piles[pile][0]))
        yield left[pile].pop()


def _pair_by_length(sides: Sequence[Iterator[Example]], random: Random) -> Iterator[tuple[Draw, Draw]]:
    waiting: defaultdict[tuple[int, int], deque[Draw]] = defaultdict(lambda: deque(maxlen=_WAITING))
    while True:
        for attempt in range(_PATIENCE):
            example = next(sides[attempt % 2])
            text = _crop(example.text, random)
            band = bisect(_LENGTH_BANDS, text.count(" ") + 1)
            if partners := waiting[1 - example.gold, band]:
                yield partners.pop(), (text, example.target)
                break
            waiting[example.gold, band].append((text, example.target))
        else:
            # The classes' lengths hardly overlap, so no matching is possible.
            human, machine = map(next, sides)
            yield (human.text, human.target), (machine.text, machine.target)


def _crop(text: str, random: Random) -> str:
    """Whole sentences only, since some sources cut just one class off in mid-sentence."""
    sentences = sentences_of(text)
    if len(sentences) > 2 and sentences[-1][-1:].isalnum():
        sentences.pop()
    words = [sentence.count(" ") + 1 for sentence in sentences]
    wanted = random.randint(20, 70) if random.random() < 0.5 else 110
    ends = list(accumulate(words))
    first = random.randint(0, bisect(ends, ends[-1] - wanted))
    last = bisect(ends, ends[first] - words[first] + wanted - 1)
    return " ".join(sentences[first : last + 1])
