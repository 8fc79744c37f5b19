"""New texts from old ones. No label holds for them, but a teacher can score them."""

from collections import deque
from collections.abc import Iterable, Iterator
from random import Random

from tamis.training.sampling import sentences_of

_RECENT = 256
_BY_SENTENCE = 0.7


def without_repeats(texts: Iterable[str], random: Random) -> Iterator[str]:
    """A text comes as it is the first time, and after that with parts of others in it."""
    seen: set[str] = set()
    recent: deque[str] = deque(maxlen=_RECENT)
    for text in texts:
        recent.append(text)
        if text not in seen:
            seen.add(text)
        else:
            for _ in range(random.randint(1, 2)):
                text = _graft(text, random.choice(recent), random)
        yield text


def _graft(text: str, other: str, random: Random) -> str:
    """Up to half of the sentences or words give way to a run of the other's, which may be empty."""
    own, foreign = sentences_of(text), sentences_of(other)
    if len(own) < 2 or random.random() > _BY_SENTENCE:
        own, foreign = text.split(" "), other.split(" ")
    lost = random.randint(0, len(own) // 2)
    gained = min(len(foreign), random.randint(0 if lost else 1, lost + 1))
    start, source = random.randint(0, len(own) - lost), random.randint(0, len(foreign) - gained)
    return " ".join(own[:start] + foreign[source : source + gained] + own[start + lost :])
